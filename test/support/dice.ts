// Random choices that a seed repeats.
export const dice = (seed) => {
  let state = Math.imul(seed + 1, 0x9e3779b1) >>> 0
  const next = () => (state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0) / 2 ** 32
  const below = (n) => Math.floor(next() * n)
  return {
    below,
    chance: (p) => next() < p,
    pick: (items) => items[below(items.length)],
    some: (items, p) => items.filter(() => next() < p)
  }
}
