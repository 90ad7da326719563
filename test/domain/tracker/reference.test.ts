import { expect, it } from "vitest"
import { readReference } from "../../../src/domain/tracker/reference.ts"
import { repoOn } from "../../../src/domain/workspace/remote.ts"

it.each([
  "shop-12",
  " SHOP-12\n",
  '"SHOP-12".',
  "jira:shop-12",
  "https://acme.atlassian.net/browse/SHOP-12?atlOrigin=abc#comment",
  "<https://jira.acme.example/jira/browse/shop-12/>",
  "acme.atlassian.net/jira/software/projects/SHOP/boards/1?selectedIssue=SHOP-12",
  "https://acme.atlassian.net/jira/software/c/projects/SHOP/issues/SHOP-12"
])("reads a ticket from %j", (text) => expect(readReference(text)).toMatchObject({ kind: "ticket", key: "SHOP-12" }))

it.each([
  "acme/shop#7",
  "GH: acme/shop #7",
  "github.com/acme/shop/issues/7#issuecomment-1",
  "https://git.acme.example/acme/shop/pull/7/files?w=1",
  "https://github.com/acme/shop/pull/7.diff"
])("reads a number from %j", (text) =>
  expect(readReference(text)).toMatchObject({ kind: "github", repo: "acme/shop", number: 7 })
)

it.each(["confluence:42", "https://acme.atlassian.net/wiki/spaces/A/pages/42/Spec?x=1"])(
  "reads a page from %j",
  (text) => expect(readReference(text)?.kind).toBe("page")
)

it.each([
  "",
  "Fix SHOP-12 properly",
  "Confluence: fix the exporter",
  "src/cart.js",
  "src/pages/index.tsx",
  "https://example.com/"
])("reads nothing from %j", (text) => expect(readReference(text)).toBeUndefined())

it.each([
  ["https://token@github.com/acme/shop.git/", "acme/shop"],
  ["git@github.com:acme/shop.js", "acme/shop.js"],
  ["ssh://git@ssh.github.com:443/acme/shop.git", "acme/shop"],
  ["git@github.com-work:acme/shop.git", "acme/shop"],
  ["git@gitlab.com:acme/shop.git", undefined],
  ["/srv/github/acme/shop.git", undefined]
])("finds GitHub's repository in the remote %s", (url, repo) =>
  expect(repoOn("github.com", { name: "origin", urls: [url] })).toBe(repo)
)
