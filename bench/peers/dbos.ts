/** The workload on DBOS, as durable as Rick: a step returns once PostgreSQL has synced the commit of its result. */
import { DBOS } from "@dbos-inc/dbos-sdk"
import assert from "node:assert/strict"
import { randomUUID } from "node:crypto"
import { type Open, PROMPT, resultOf, STAGES } from "../engine/workload.ts"
import { startPostgres } from "./postgres.ts"

const workflow = DBOS.registerWorkflow(
  async (run: string, _prompt: string): Promise<void> => {
    for (const stage of STAGES)
      await Promise.all(stage.map((name) => DBOS.runStep(async () => resultOf(run, name), { name })))
  },
  { name: "bench" }
)

export const open: Open = async (directory) => {
  const postgres = await startPostgres(directory)
  DBOS.setConfig({
    name: "bench",
    systemDatabaseUrl: postgres.url,
    enableOTLP: false,
    tracingEnabled: false,
    runAdminServer: false,
    logLevel: "error"
  })
  await DBOS.launch()
  return {
    run: async () => {
      const id = randomUUID()
      await DBOS.withNextWorkflowID(id, () => workflow(id, PROMPT))
      return id
    },
    stored: async (run) => {
      assert.equal((await DBOS.getWorkflowStatus(run))?.status, "SUCCESS")
      const steps = (await DBOS.listWorkflowSteps(run)) ?? []
      return Object.fromEntries(steps.map(({ name, output }) => [name, String(output)]))
    },
    serverMemory: postgres.memory,
    close: async () => {
      // Checked last, as DBOS's own role and database, in case it changed their defaults.
      assert.equal(postgres.setting("fsync"), "on")
      assert.equal(postgres.setting("synchronous_commit"), "on")
      await DBOS.shutdown()
      await postgres.stop()
    }
  }
}
