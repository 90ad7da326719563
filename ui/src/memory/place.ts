/** What every part of the Memory screen knows: its project, and the addresses within it. */
import { createContext } from "svelte"
import type { MemoryStatus } from "../../../src/domain/api/memory.ts"
import { route } from "../shell/router.svelte.ts"

export interface Erasure {
  readonly ids: ReadonlyArray<string>
  readonly session?: string
  readonly text?: string
}

export interface OpenMemory {
  readonly project: string
  readonly status: MemoryStatus | undefined
  /** Changes when the memory does. A query that reads it is asked again. */
  readonly revision: string
  /** How often something has been forgotten here. */
  readonly erasures: number
  /** Asks first. */
  forget(what: Erasure): void
}

export const [openMemory, provideMemory] = createContext<OpenMemory>()

const address = (tab: string, chosen: Readonly<Record<string, string>>): string => {
  const given = Object.entries({ project: route.param("project"), ...chosen }).filter(([, value]) => value !== "")
  return `/memory${tab && `/${tab}`}${given.length > 0 ? `?${new URLSearchParams(given)}` : ""}`
}

export const currentTab = (): string => route.parts[1] ?? ""

export const tabAddress = (tab: string, project = route.param("project")): string => address(tab, { project })

export const itemAddress = (item: string): string => address(currentTab(), { item })

export const sessionAddress = (session: string): string => address(currentTab(), { session })

export const closeDetails = (): void => route.go(tabAddress(currentTab()))
