// Type-checks ui/. svelte-check calls the compiler as a library, which TypeScript 7 is not, so it is given version 6.
const Module = require("node:module")

const resolve = Module._resolveFilename
Module._resolveFilename = (name, ...rest) => resolve(name.replace(/^typescript(?=\/|$)/, "typescript6"), ...rest)

process.argv.push("--workspace", "ui", "--tsconfig", "tsconfig.json", "--fail-on-warnings", "--output", "machine")
require("svelte-check")
