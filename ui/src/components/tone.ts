/** What a colour means. `theme.css` turns `data-tone` into `--tone` and `--tone-soft`. */
export type Tone = "neutral" | "accent" | "good" | "warn" | "bad"
