import { expect, it } from "vitest"
import { commit } from "../../support/checkouts.ts"
import { fakeGitHub } from "../../support/fakes/github.ts"
import { git } from "../../support/scratch.ts"

it("takes a real push as GitHub does: by permission, and moving the pull request's head", async () => {
  const repo = (await fakeGitHub()).repo("acme/shop")
  const fork = repo.fork("contributor")
  fork.commit("cart", { "cart.js": "1\n" })
  const pull = repo.pull({ head: "cart", from: fork })
  const checkout = repo.clone()
  expect(git(checkout, "config", "remote.origin.url")).toBe("https://github.com/acme/shop.git")
  expect(git(checkout, "ls-remote", "--get-url", "git@github.com:contributor/shop.git")).toBe(fork.dir)

  git(checkout, "pull", "origin", "refs/pull/1/head")
  const sha = commit(checkout, "Fix the cart", { "cart.js": "2\n" })
  expect(() => git(checkout, "push", `${fork.url}.git`, "HEAD:trunk")).toThrow("denied")
  expect(() => git(checkout, "push", "origin", "HEAD:refs/pull/1/head")).toThrow("hidden ref")
  git(checkout, "push", `${fork.url}.git`, "HEAD:cart")
  expect(pull.sha()).toBe(sha)

  pull.merge()
  expect(repo.read("trunk", "cart.js")).toBe("2")
  expect(() => git(checkout, "push", `${fork.url}.git`, ":cart")).toThrow("denied")

  git(checkout, "push", "origin", "HEAD:refs/heads/own")
  const own = repo.pull({ head: "own" })
  const next = commit(checkout, "Go on")
  git(checkout, "push", "origin", "HEAD:own")
  expect(own.sha()).toBe(next)
})
