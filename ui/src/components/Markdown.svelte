<!-- Markdown from anyone. HTML in it stays text, images are not fetched, and only web and mail links are links. -->
<script lang="ts">
  import type { Nodes } from "mdast"
  import type { Snippet } from "svelte"
  import Link from "./Link.svelte"
  import { markdownTree } from "./markdownTree.ts"

  /** `words` shows each stretch of plain text, to add links of Rick's own. */
  const { text, words }: { text: string; words?: Snippet<[string]> } = $props()

  const DEEPEST = 24

  const TAGS: Partial<Record<Nodes["type"], string>> = {
    paragraph: "p",
    heading: "h3",
    blockquote: "blockquote",
    emphasis: "em",
    strong: "strong",
    delete: "del",
    listItem: "li",
    tableRow: "tr",
    tableCell: "td"
  }

  const tree = $derived(markdownTree(text))
  const sourceOf = ({ position }: Nodes): string => text.slice(position?.start.offset, position?.end.offset)
</script>

{#snippet plain(value: string)}{#if words}{@render words(value)}{:else}{value}{/if}{/snippet}

{#snippet inside(parent: { children: ReadonlyArray<Nodes> }, depth: number)}
  {#each parent.children as child}{@render show(child, depth + 1)}{/each}
{/snippet}

{#snippet show(node: Nodes, depth: number)}
  {#if node.type === "text"}
    {@render plain(node.value)}
  {:else if node.type === "inlineCode"}
    <code>{@render plain(node.value)}</code>
  {:else if node.type === "code"}
    <pre>{node.value}</pre>
  {:else if node.type === "break"}
    <br />
  {:else if node.type === "thematicBreak"}
    <hr />
  {:else if !("children" in node) || depth > DEEPEST}
    <span>{sourceOf(node)}</span>
  {:else if node.type === "link"}
    <Link href={node.url}>{@render inside(node, depth)}</Link>
  {:else if node.type === "list" && node.ordered}
    <ol start={node.start}>
      {@render inside(node, depth)}
    </ol>
  {:else if node.type === "list"}
    <ul>
      {@render inside(node, depth)}
    </ul>
  {:else if node.type === "table"}
    <table>
      <tbody>
        {@render inside(node, depth)}
      </tbody>
    </table>
  {:else if TAGS[node.type]}
    <svelte:element this={TAGS[node.type]}>{@render inside(node, depth)}</svelte:element>
  {:else}
    <span>{sourceOf(node)}</span>
  {/if}
{/snippet}

<div class="markdown">
  {#if tree}{@render inside(tree, 0)}{:else}<pre>{text}</pre>{/if}
</div>

<style>
  .markdown {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 8px;
    overflow-wrap: anywhere;
  }
  span,
  .markdown :global(p) {
    white-space: pre-wrap;
  }
  pre {
    padding: 8px 10px;
    border: 1px solid var(--line);
    border-radius: var(--radius);
    background: var(--sunken);
  }
  ol,
  ul {
    padding-left: 22px;
  }
  hr {
    border: 0;
    border-top: 1px solid var(--line);
  }
  .markdown :global(blockquote) {
    padding-left: 12px;
    border-left: 2px solid var(--line-strong);
    color: var(--muted);
  }
  table :global(tr:first-child) {
    font-weight: 600;
  }
</style>
