/** Files whose content is never recorded, because no rule can tell which parts of it are the secret. */
import type { Turn } from "./turn.ts"

const SECRET_NAME =
  /^(?:\.env(?:[._-].*)?|.+\.env|\.envrc|\.dev\.vars|[._]netrc|\.(?:npmrc|pypirc|pgpass|htpasswd|git-credentials|vault-token)|id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][\w-]+)?|.+\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate|tfstate\.backup)|\.?(?:credentials|secrets?|client_secret.*|service[_-]?account.*)\.(?:json|ya?ml|toml|ini)|kubeconfig)$/
const SECRET_PLACE =
  /(?:^|\/)(?:\.ssh\/[^/]+|\.gnupg\/.+|\.aws\/credentials|\.kube\/config|\.docker\/config\.json|\.codex\/auth\.json|\.config\/(?:rick\/env|gh\/hosts\.yml))$/
const HARMLESS = /[._-](?:example|sample|template|dist|pub)(?:\.|$)|^(?:process|import\.meta)\.env$/

export const isSecretFile = (path: string): boolean => {
  const normal = path.replaceAll("\\", "/").toLowerCase()
  const name = normal.slice(normal.lastIndexOf("/") + 1)
  return (SECRET_NAME.test(name) || SECRET_PLACE.test(normal)) && !HARMLESS.test(name)
}

/** Ways to use such a file that do not print it. */
const QUIET_USE = /(?:^|[\s;&|(])(?:source|\.|--env-file|dotenv -e|ssh -i)[ =]\S+/g
const MAY_HOLD_CONTENT = /[>=]|<<|\b(?:sed|tee|perl)\b|\n/

/** A line that a search of the whole tree prints, and the header of a file's diff. */
const NAMED_LINE = /^([^\s:]{1,300}):.*\n?/gm
const DIFF_HEADER = /^diff --git a\/(\S+)/gm

const withoutQuotedFiles = (output: string): string =>
  [...output.matchAll(DIFF_HEADER)].some(([, path = ""]) => isSecretFile(path))
    ? ""
    : output.replace(NAMED_LINE, (line, path: string) => (isSecretFile(path) ? "" : line))

/** Keeps that a secret file was read or changed, and drops what it holds. */
export const withoutSecretFiles = (turn: Turn): Turn => {
  if (turn.files?.some(isSecretFile)) return { ...turn, text: "" }
  if (turn.command === undefined) return turn
  const words = turn.command.replace(QUIET_USE, " ").split(/[\s"'`;&|()<>=,*:]+/)
  const file = words.find((word) => word.length < 300 && isSecretFile(word))
  if (file === undefined) return { ...turn, text: withoutQuotedFiles(turn.text) }
  return { ...turn, text: "", command: MAY_HOLD_CONTENT.test(turn.command) ? `${words[0]} … ${file}` : turn.command }
}
