id: jira-qa-steps
description: Write test scenarios on a Jira ticket, from the ticket and its pull requests
steps:
  jira-context: {}
  ticket-diffs: {}
  qa-analyzer: { after: [jira-context, ticket-diffs] }
  qa-jira-writer: { after: [qa-analyzer] }
