// Random Markdown and random pages. Words such as "zq7z" are numbered, so a test can tell which one went missing.
export const wordsOf = (text) => text.match(/zq\d+z/g) ?? []

const MARKS = [
  ..."*_~`#>-+=|[]()!<>&\\:;\"'{}^?.@/$",
  ..."** __ ~~ ``` ~~~ --- ]( ]: ![ [^ [x] 1. 0) ]]> <!-- <b> &amp; &#1; &#13; &nbsp; {{ }} {code} {noformat}".split(
    " "
  ),
  ..."{quote} h1. bq. (x) :) https://a.test/ www.a.test javascript: é 漢 😀 \0 \x1b \ud800 \uffff \u00a0 \u2028".split(
    " "
  ),
  ...[" ", " ", " ", "    ", "\t", "\n", "\n", "\n\n", "\r\n", "\n- ", "\n> ", "\n# ", "\n|-|-|\n", "- [ ] "]
]

const counter = () => {
  let count = 0
  return () => `zq${count++}z`
}

export const soup = ({ below, chance, pick }) => {
  const word = counter()
  return Array.from({ length: below(60) }, () => (chance(0.25) ? word() : pick(MARKS))).join("")
}

export const structured = ({ below, chance, pick }) => {
  const word = counter()
  const many = (most, make, between) => Array.from({ length: 1 + below(most) }, make).join(between)
  const inline = (depth = 0) =>
    many(
      3,
      () =>
        depth > 1 || chance(0.5)
          ? word()
          : pick([
              () => `**${inline(depth + 1)}**`,
              () => `_${inline(depth + 1)}_`,
              () => `~~${inline(depth + 1)}~~`,
              () => `\`${word()}${pick(MARKS).trim()}\``,
              () => `[${inline(depth + 1)}](${pick(["https://a.test/", "javascript:", "docs/"])}${word()})`,
              () => `![${word()}](https://a.test/${word()}.png "${word()}")`,
              () => `Array<${word()}>`,
              () => pick(MARKS).trim()
            ])(),
      pick([" ", " ", ""])
    )
  const under = (first, rest, text) => first + text.replaceAll("\n", `\n${rest}`)
  const list = (marker, box, depth) =>
    many(
      3,
      () => under(marker + box, " ".repeat(marker.length), `${inline()}\n${chance(0.4) ? blocks(depth) : ""}`),
      "\n"
    )
  const blocks = (depth) =>
    many(
      depth === 0 ? 4 : 2,
      () =>
        pick(
          [
            () => many(2, () => inline(), "\n"),
            () => `${"#".repeat(1 + below(6))} ${chance(0.2) ? "Plan" : inline()}`,
            () => `\`\`\`${pick(["", "js", "ts"])}\n${many(4, () => word() + pick(MARKS), "")}\n\`\`\``,
            () =>
              `| ${inline()} | ${inline()} |\n|-|-|\n${many(2, () => `| ${many(3, () => inline(), " | ")} |`, "\n")}`,
            () => "***",
            () => under("> ", "> ", blocks(depth + 1)),
            () => list(pick(["- ", "1. ", "7. "]), "", depth + 1),
            () => list("- ", pick(["[ ] ", "[x] "]), depth + 1)
          ].slice(0, depth > 2 ? 5 : 8)
        )(),
      "\n\n"
    )
  return blocks(0)
}

const FILLER = [
  "<p>caf&eacute;&nbsp;&amp; 😀</p>",
  "\r\n  ",
  "<!-- <h1>Plan</h1> -->",
  "<p  class='a>b' >x<br/></p >",
  '<ac:image><ri:attachment ri:filename="a.png"/></ac:image>',
  '<ac:structured-macro ac:name="code"><ac:plain-text-body><![CDATA[<h1>Plan</h1>]]]]><![CDATA[>]]></ac:plain-text-body></ac:structured-macro>',
  '<ac:structured-macro ac:name="expand"><ac:rich-text-body><h1>Inside</h1></ac:rich-text-body></ac:structured-macro>'
]

const PLACES = [
  ["", ""],
  [
    '<ac:layout><ac:layout-section ac:type="two_equal"><ac:layout-cell>',
    "</ac:layout-cell><ac:layout-cell><p>side</p></ac:layout-cell></ac:layout-section></ac:layout>"
  ],
  ["<table><tbody><tr><td>", "</td></tr></tbody></table><p>after</p>"]
]

/** A page in four parts: what comes before the heading "Plan", the heading, its content, and the rest. */
export const page = ({ below, chance, pick }) => {
  const level = 1 + below(6)
  const heading = (at) => (at > 6 ? "" : `<h${at}>Other</h${at}>`)
  const filler = (highest) =>
    Array.from({ length: below(5) }, () => (chance(0.3) ? heading(highest + below(3)) : pick(FILLER))).join("")
  const [open, close] = pick(PLACES)
  const title = pick(["Plan", " PLAN&nbsp;", "<strong>P</strong>l&#97;n<br/>"])
  return {
    before: open + filler(1),
    heading: `<h${level} id="x">${title}</h${level}>`,
    content: filler(level + 1),
    after: (chance(0.6) ? heading(1 + below(level)) + filler(1) : "") + close
  }
}
