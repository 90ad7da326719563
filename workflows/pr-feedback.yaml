id: pr-feedback
description: Act on a pull request's unresolved review threads, push, and reply in each
steps:
  pr-threads: {}
  workspace: { after: [pr-threads] }
  feedback-analyzer: { after: [workspace] }
  context-snapshot: { after: [feedback-analyzer] }
  developer: { after: [context-snapshot] }
  reviewer: { after: [developer], feedback_to: developer }
  qa: { after: [developer], feedback_to: developer }
  quality-gate: { after: [reviewer, qa], feedback_to: developer }
  committer: { after: [quality-gate] }
  publisher: { after: [committer] }
  pr-replier: { after: [publisher] }
  post: { after: [pr-replier], uses: post-replies }
