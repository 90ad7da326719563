id: develop-only
description: Develop, review and commit a change, without QA or the project's checks
steps:
  workspace: {}
  developer: { after: [workspace] }
  reviewer: { after: [developer], feedback_to: developer }
  committer: { after: [reviewer] }
