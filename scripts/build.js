// Rolldown's own command lists every chunk, which would bury the output of the scripts that build first.
import { build } from "rolldown"
import configs from "../rolldown.config.js"

for (const config of configs) await build(config)
