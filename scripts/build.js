// Rolldown's own command lists every chunk, which would bury the output of the scripts that build first.
import { build } from "rolldown"
import config from "../rolldown.config.js"

await build(config)
