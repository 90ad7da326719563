/** Which environment variables each kind of child process gets. Whatever is not named here stays with the server. */

export type Variables = Readonly<Record<string, string>>

/** Who the user is, what they prefer and where their toolchains live. Nothing here is a secret. */
export const BASIC =
  /^(HOME|USER|LOGNAME|SHELL|LANG|LANGUAGE|LC_\w+|TZ|DO_NOT_TRACK|(CARGO|RUSTUP|JAVA|PNPM|VOLTA|COREPACK)_HOME|RUSTUP_TOOLCHAIN|PYENV_(ROOT|VERSION)|NVM_DIR|(ASDF|MISE)_(DATA_)?DIR|GO(ROOT|PATH|MODCACHE|FLAGS))$/

/** What a program outside the sandbox needs to find its own files and reach the network. */
export const HOST =
  /^(TMPDIR|XDG_\w+|(HTTPS?|ALL|NO)_PROXY|(https?|all|no)_proxy|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|\w+_CA_BUNDLE|GIT_SSL_CAINFO)$/

export const PACKAGE_MANAGERS =
  /^(npm_config_(registry|cafile|userconfig|cache|offline)|NPM_CONFIG_\w+|NPM_TOKEN|(YARN|PNPM|COREPACK|PIP|UV|POETRY|CARGO)_\w+|GO(PROXY|PRIVATE|NOSUMDB|SUMDB)|SSH_AUTH_SOCK)$/

/** Identity, configuration, signing and reaching a remote. Variables that point git at another repository are not among them. */
export const GIT =
  /^(GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL)|GIT_CONFIG_\w+|GIT_EXEC_PATH|GIT_SSH(_COMMAND|_VARIANT)?|GIT_ASKPASS|DBUS_SESSION_BUS_ADDRESS|GH_CONFIG_DIR|EMAIL|GNUPGHOME|SSH_AUTH_SOCK)$/

export const matching = (variables: Variables, ...patterns: ReadonlyArray<RegExp>): Variables =>
  Object.fromEntries(Object.entries(variables).filter(([name]) => patterns.some((pattern) => pattern.test(name))))

export const named = (variables: Variables, names: ReadonlyArray<string>): Variables =>
  Object.fromEntries(Object.entries(variables).filter(([name]) => names.includes(name)))

const XDG_DEFAULTS = { CONFIG: ".config", CACHE: ".cache", DATA: ".local/share", STATE: ".local/state" }

export const xdg = (variables: Variables, kind: keyof typeof XDG_DEFAULTS): string =>
  variables[`XDG_${kind}_HOME`] || `${variables.HOME ?? ""}/${XDG_DEFAULTS[kind]}`

export const isOn = (value: string | undefined): boolean => /^(1|true|yes|on)$/i.test(value ?? "")
