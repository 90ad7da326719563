id: ci-fix
description: Fix a pull request's failing checks, and push
steps:
  failing-checks: {}
  workspace: { after: [failing-checks] }
  developer: { after: [workspace] }
  reviewer: { after: [developer], feedback_to: developer }
  qa: { after: [developer], feedback_to: developer }
  quality-gate: { after: [reviewer, qa], feedback_to: developer }
  committer: { after: [quality-gate] }
  publisher: { after: [committer] }
