/** A field that was left blank is not sent. */
export const given = (text: string): string | undefined => text.trim() || undefined

/** Makes a command safe to send again. Browsers give none to a plain HTTP page on another machine. */
export const commandId = (): string | undefined => (isSecureContext ? crypto.randomUUID() : undefined)
