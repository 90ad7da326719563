id: workspace-dev
description: Develop, review, test and commit a change on a new branch
steps:
  workspace: {}
  context-snapshot: { after: [workspace] }
  developer: { after: [context-snapshot] }
  reviewer: { after: [developer], feedback_to: developer }
  qa: { after: [developer], feedback_to: developer }
  quality-gate: { after: [reviewer, qa], feedback_to: developer }
  committer: { after: [quality-gate] }
