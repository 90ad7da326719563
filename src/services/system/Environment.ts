import { Context } from "effect"
import type { Variables } from "../../domain/settings/variables.ts"

/** Where this process keeps and finds things. Nothing else reads `process.env`. */
export class Environment extends Context.Service<
  Environment,
  {
    /** `RICK_HOME`: the database, token, workspaces and logs. */
    readonly home: string
    /** The user's `config.yaml`, `env`, workflows and personas. */
    readonly configDir: string
    readonly userHome: string
    /** The installed package, with the built-in workflows and personas. */
    readonly packageDir: string
    readonly version: string
    readonly cwd: string
    /** The shell's variables, without the `env` file. */
    readonly variables: Variables
  }
>()("rick/Environment") {}
