/** An epic's board as a Mermaid graph and as a Markdown table. */
import { Graph } from "effect"
import { headline } from "../text.ts"
import { type Board, graphOf, type WaveTicket } from "./waves.ts"

/** `toMermaid` escapes all else that could end a label. A backtick would make it Markdown. */
export const mermaidOf = ({ tickets }: Board, withTitles: boolean): string =>
  Graph.toMermaid(
    graphOf(tickets, ({ blocked_by }) => blocked_by),
    {
      direction: "LR",
      nodeLabel: ({ state, ticket, title }) =>
        [ticket, ...(withTitles ? [headline(title, 50).replaceAll("`", "'")] : []), state].join("\n"),
      nodeShape: ({ wave }) => (wave === null ? "rounded" : "rectangle")
    }
  )

const literal = (text: string): string => text.replace(/[\\`*_[\]<>|&~]/g, "\\$&")

export const waveName = ({ wave }: WaveTicket): string => String(wave ?? "outside")

export const tableOf = ({ tickets }: Board): string =>
  [
    ["Wave", "Ticket", "Title", "State", "Blocked by", "Pull request"],
    Array.from({ length: 6 }, () => "---"),
    ...tickets.map((each) => [
      waveName(each),
      each.ticket,
      literal(each.title),
      each.state,
      each.blocked_by.join(", "),
      each.pr_url ?? ""
    ])
  ]
    .map((cells) => `| ${cells.join(" | ")} |`)
    .join("\n")
