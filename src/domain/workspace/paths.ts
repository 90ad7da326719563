/** What a path's name says about it. */

/** A change here changes what setup installs. */
export const isManifest = (path: string): boolean =>
  /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|yarn\.lock|bun\.lockb?|\.npmrc|pyproject\.toml|setup\.(py|cfg)|[\w-]*requirements[\w-]*\.txt|(uv|poetry|Cargo|Gemfile|composer)\.lock|Cargo\.toml|Gemfile|composer\.json|go\.(mod|sum))$/.test(
    path
  )

/** A change here can change what the checks prove. */
export const affectsChecks = (path: string): boolean =>
  isManifest(path) ||
  /(^|\/)(tests?|specs?|__tests__|__snapshots__|scripts|\.rick|\.github|\.husky)\/|[._-](test|spec)\.\w+$|(^|\/)(test_[^/]*|tests?\.\w+|conftest\.py|(GNUm|M|m)akefile|pytest\.ini|tox\.ini|tsconfig[^/]*|[^/]*\.config\.\w+|\.[\w-]+rc(\.\w+)?)$/.test(
    path
  )

/** Installed dependencies and caches, as ignore patterns. They are never part of a change, ignored by the project or not. */
export const NEVER_COMMITTED: ReadonlyArray<string> = [
  "node_modules/",
  ".venv/",
  "__pycache__/",
  ".pytest_cache/",
  "/target/debug/",
  "/target/release/",
  "/target/tmp/",
  "/target/CACHEDIR.TAG",
  "/target/.rustc_info.json",
  "/.simple-rick/"
]

/** Whether something that setup made follows from the manifests alone, and so stays right when the sources change. */
export const isDependency = (path: string): boolean =>
  isManifest(path) || /(^|\/)(node_modules|\.venv|\.yarn|\.husky\/_|__pycache__|[^/]+\.egg-info)\/|^\.pnp\./.test(path)

/** A directory that tools fill as they run, and would fill again. */
export const isCache = (path: string): boolean =>
  /(^|\/)(__pycache__|\.(pytest|mypy|ruff)_cache|\.nyc_output)\/|^target\/($|debug\/|release\/|tmp\/|CACHEDIR\.TAG$|\.rustc_info\.json$)/.test(
    path
  )

/** The ignore pattern that matches this path and no other. */
export const exactly = (path: string): string => `/${path.replace(/[\\*?[ ]/g, "\\$&")}`

/** Expands a leading `~`, as a shell would have. */
export const expandHome = (path: string, userHome: string): string => path.replace(/^~(?=\/|$)/, () => userHome)
