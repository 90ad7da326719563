/** What a run records of the files that going back to an earlier step took out of its workspace. */
import type { Run } from "./run.ts"

const PREFIX = "rewind:"

/** Its result is the ref that holds the files, if they differed from those that took their place. */
export const putAsideKey = (rewound: number): string => `${PREFIX}${rewound}`

export const putAsideNotes = ({ effects }: Run): ReadonlyArray<string> =>
  [...effects].flatMap(([key, { result }]) =>
    key.startsWith(PREFIX) && typeof result === "string"
      ? [
          `The retry put aside what was in the workspace, with any edit by hand. See it with \`git diff HEAD ${result}\`.`
        ]
      : []
  )
