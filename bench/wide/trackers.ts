/** The tests' fake Jira, Confluence and GitHub, with something in each. */
import { registerHooks } from "node:module"

export interface Trackers {
  readonly variables: Readonly<Record<string, string>>
  /** A checkout of a repository that has the pull request `pull`. */
  readonly repo: string
  readonly pull: number
  readonly page: string
  ticket(): string
  /** A new epic whose tickets each block the next. */
  epic(tickets: number): string
}

const fake = (name: string): string => import.meta.resolve(`../../test/support/fakes/${name}.ts`)

export const startTrackers = async (): Promise<Trackers> => {
  const standIn = import.meta.resolve("./afterwards.ts")
  const hooks = registerHooks({ resolve: (name, context, next) => next(name === "vitest" ? standIn : name, context) })
  const jira = await (await import(fake("jira"))).fakeJira({ pageSize: 100 })
  const confluence = await (await import(fake("confluence"))).fakeConfluence()
  const github = await (await import(fake("github"))).fakeGitHub({ pageSize: 100 })
  hooks.deregister()

  const remote = github.repo("acme/shop")
  remote.commit("cart", { "cart.js": "export const cart = []\n" })
  return {
    variables: { ...jira.variables, ...confluence.variables, ...github.variables },
    repo: remote.clone(),
    pull: remote.pull({ head: "cart" }).number,
    page: confluence.addPage({ storage: "<h1>Plan</h1><p>Add a cart.</p>".repeat(20) }).id,
    ticket: () => jira.add({ description: "Add a cart.", comments: ["Soon, please."] }),
    epic: (tickets) => {
      const parent = jira.add({ type: "Epic" })
      const keys = Array.from({ length: tickets }, () => jira.add({ parent, description: "Add a cart." }))
      for (const [index, key] of keys.slice(1).entries()) jira.link(keys[index], "Blocks", key)
      return parent
    }
  }
}
