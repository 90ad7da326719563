id: docs-dev
description: Change the docs, have their style judged, and commit once you approve
max_iterations: 2
steps:
  workspace: {}
  developer: { after: [workspace] }
  style: { after: [developer], persona: docs-reviewer, feedback_to: developer }
  committer: { after: [style], approve: true }
