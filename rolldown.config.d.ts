import type { InputOptions } from "rolldown"

/** How the command and its server are bundled. The engine's benchmark is bundled the same way. */
export declare const asServer: InputOptions
