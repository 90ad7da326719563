import { expect, it } from "vitest"
import { withoutCredentials } from "../../../src/layers/confinement/places.ts"

it.each([
  ["registry=https://mirror.invalid/\n//mirror.invalid/:_authToken=key", "registry=https://mirror.invalid/"],
  ["//mirror.invalid:8443/:_password = key\r\n_auth=key\r\nalways-auth=true", "always-auth=true"],
  [
    'npmScopes:\n  own:\n    npmAuthToken: "key"\n    npmAlwaysAuth: true',
    "npmScopes:\n  own:\n    npmAlwaysAuth: true"
  ],
  ['"//mirror.invalid/:_authToken" "key"\nregistry "https://mirror.invalid/"', 'registry "https://mirror.invalid/"'],
  ["index-url = https://user:p@ss@mirror.invalid/simple", "index-url = https://mirror.invalid/simple"],
  ['[url "https://key@host.invalid/"]\n\textraHeader = Authorization: key', '[url "https://host.invalid/"]'],
  [
    'own = { url = "https://mirror.invalid/@own", token = "key" }',
    'own = { url = "https://mirror.invalid/@own", token="" }'
  ],
  ['helper = "!echo password=\\"key\\""', 'helper = "!echo password="""'],
  ["\turl = ssh://git@host.invalid/repo.git", "\turl = ssh://git@host.invalid/repo.git"]
])("keeps the settings of %j and no credential", (text, kept) => expect(withoutCredentials(text)).toBe(kept))
