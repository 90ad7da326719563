id: plan-jira
description: Turn a Confluence page into a Jira epic with linked tasks, once a person approves them
steps:
  confluence-reader: {}
  project-manager: { after: [confluence-reader], hint: true, approve: true }
  jira-task-creator: { after: [project-manager] }
