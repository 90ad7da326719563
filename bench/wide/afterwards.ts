/** The fake trackers end with the test that started them. Here there is none, so this module stands in for vitest. */
const endings: Array<() => void> = []

export const onTestFinished = (end: () => void): void => void endings.push(end)

export const endFakes = (): void => {
  for (const end of endings.splice(0).toReversed()) end()
}
