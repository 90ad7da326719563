id: pr-review
description: Review a pull request without running its code, and post one review with inline comments
steps:
  pr-workspace: {}
  # Adds the reviewers that the diff calls for, between itself and the consolidator.
  pr-context: { after: [pr-workspace] }
  consolidator: { after: [pr-context] }
  post: { uses: post-review, after: [consolidator] }
