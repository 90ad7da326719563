id: jira-dev
description: Research, design, develop, review and test a Jira ticket, and open a draft pull request
steps:
  jira-context: {}
  workspace: { after: [jira-context] }
  context-snapshot: { after: [workspace] }
  researcher: { after: [context-snapshot], persona: researcher }
  architect: { after: [researcher], persona: architect }
  developer: { after: [architect] }
  reviewer: { after: [developer], feedback_to: developer }
  qa: { after: [developer], feedback_to: developer }
  quality-gate: { after: [reviewer, qa], feedback_to: developer }
  committer: { after: [quality-gate] }
  publisher: { after: [committer] }
  ticket-update: { after: [publisher] }
