// The part of JQL that the fake Jira understands: comparisons, IN, IS EMPTY, AND, OR, NOT, brackets and ORDER BY.

export class BadQuery extends Error {}

const TOKEN = /\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|(!=|[=~(),])|([^\s"'=!~(),]+))/gy

const tokensOf = (jql) => {
  const found = [...jql.matchAll(TOKEN)]
  if (found.map(([all]) => all).join("") !== jql.trimEnd()) throw new BadQuery("A quoted string is not complete.")
  return found.map(([, double, single, sign, word]) => ({
    text: ((double ?? single)?.replace(/\\(.)/g, "$1") ?? sign ?? word).toLowerCase(),
    isQuoted: (double ?? single) !== undefined
  }))
}

/** `fields` maps each name, in lower case, to a function from a ticket to its values. */
export const parseQuery = (jql, fields) => {
  const tokens = tokensOf(jql)
  const sees = (word) => tokens[0]?.text === word && !tokens[0].isQuoted
  const takes = (word) => sees(word) && Boolean(tokens.shift())
  const fail = (wanted) => {
    throw new BadQuery(`Expecting ${wanted} but got '${tokens[0]?.text ?? "the end of the query"}'.`)
  }
  const needs = (word) => takes(word) || fail(`'${word}'`)
  const value = () => (tokens.shift() ?? fail("a value")).text
  const separated = (word, item) => {
    const items = [item()]
    while (takes(word)) items.push(item())
    return items
  }
  const field = () => {
    const name = value()
    if (!Object.hasOwn(fields, name))
      throw new BadQuery(`Field '${name}' does not exist or you do not have permission to view it.`)
    return (ticket) => [fields[name](ticket) ?? []].flat().map((it) => String(it).toLowerCase())
  }
  const not = (test) => (ticket) => !test(ticket)

  const clause = () => {
    if (takes("not")) return not(clause())
    if (takes("(")) {
      const inner = either()
      needs(")")
      return inner
    }
    const valuesOf = field()
    const among = (wanted) => (ticket) => valuesOf(ticket).some((it) => wanted.includes(it))
    if (takes("=")) return among([value()])
    if (takes("!=")) return not(among([value()]))
    if (takes("~")) {
      const wanted = value()
      return (ticket) => valuesOf(ticket).some((it) => it.includes(wanted))
    }
    const isEmptiness = takes("is")
    const sign = takes("not") ? not : (test) => test
    if (isEmptiness) return needs("empty") && sign((ticket) => valuesOf(ticket).length === 0)
    if (!takes("in")) fail("an operator")
    needs("(")
    const wanted = separated(",", value)
    needs(")")
    return sign(among(wanted))
  }
  const both = () => {
    const tests = separated("and", clause)
    return (ticket) => tests.every((test) => test(ticket))
  }
  const either = () => {
    const tests = separated("or", both)
    return (ticket) => tests.some((test) => test(ticket))
  }

  const isBounded = tokens.length > 0 && !sees("order")
  const test = isBounded ? either() : () => true
  const ordering = () => ({ valuesOf: field(), sign: takes("desc") ? -1 : (takes("asc"), 1) })
  const order = takes("order") && needs("by") ? separated(",", ordering) : []
  if (tokens.length > 0) fail("either 'OR' or 'AND'")
  const compare = (a, b) =>
    order
      .map(({ valuesOf, sign }) => sign * valuesOf(a).join().localeCompare(valuesOf(b).join(), "en", { numeric: true }))
      .find(Boolean) ?? b.id - a.id
  return { isBounded, run: (tickets) => tickets.filter(test).sort(compare) }
}
