id: task-creator
description: Turn a prompt into a Jira epic with linked tasks
steps:
  project-manager: {}
  jira-task-creator: { after: [project-manager] }
