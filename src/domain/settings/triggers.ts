/** What starts runs with nobody asking. */
import { Schema } from "effect"

export const Triggers = Schema.Struct({})
