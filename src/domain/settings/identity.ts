/** The variables with which a shell, often one per project, sets who commits. They travel with each request. */
export const IDENTITY = /^(GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL)|EMAIL)$/
