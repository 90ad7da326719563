// A server in the foreground, on free ports of the default host.
import { expect, vi } from "vitest"

export const serve = async (user, args = [], options = {}) => {
  const server = user.start(["serve", "--addr", ":0", "--json", ...args], options)
  await vi.waitUntil(() => server.output.stdout.includes("\n") || server.child.exitCode !== null, 90_000)
  expect(server.child.exitCode, server.output.stderr).toBeNull()
  return { ...server, ...JSON.parse(server.output.stdout) }
}
