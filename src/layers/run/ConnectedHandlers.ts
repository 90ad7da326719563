/** Joins steps to the external handlers that are connected to this process. */
import { Effect, Layer } from "effect"
import { Refused } from "../../domain/errors.ts"
import type { Dispatch } from "../../domain/external/dispatch.ts"
import type { Registration } from "../../domain/external/registration.ts"
import { LIMITS, pastLimit } from "../../domain/limits.ts"
import { type Connection, type Exchange, ExternalHandlers } from "../../services/run/ExternalHandlers.ts"

interface Offer extends Exchange {
  readonly name: string
  readonly dispatch: Dispatch
}

export const layer: Layer.Layer<ExternalHandlers> = Layer.sync(ExternalHandlers, () => {
  const connections = new Map<string, Connection>()
  const offers = new Map<string, Offer>()
  const waiting = new Set<(registration: Registration) => void>()

  const present = (offer: Offer): void => {
    const connection = connections.get(offer.name)
    offer.onPresence(connection !== undefined)
    connection?.send(offer.dispatch)
  }
  const changed = (name: string): void => {
    for (const offer of offers.values()) if (offer.name === name) present(offer)
  }

  return {
    connected: () => Array.from(connections.values(), ({ registration }) => registration),
    connect: (connection) => {
      const { name } = connection.registration
      const open = Effect.suspend(() => {
        const earlier = connections.get(name)
        if (earlier === undefined && connections.size >= LIMITS.handlers.most)
          return new Refused({ message: pastLimit("One more handler", LIMITS.handlers) })
        connections.set(name, connection)
        earlier?.displace()
        changed(name)
        for (const tell of [...waiting]) tell(connection.registration)
        return Effect.void
      })
      return Effect.acquireRelease(open, () =>
        Effect.sync(() => {
          if (connections.get(name) !== connection) return
          connections.delete(name)
          changed(name)
        })
      )
    },
    arrival: (name) =>
      Effect.callback((resume) => {
        const connection = connections.get(name)
        if (connection) return resume(Effect.succeed(connection.registration))
        const tell = (registration: Registration): void => {
          if (registration.name === name && waiting.delete(tell)) resume(Effect.succeed(registration))
        }
        waiting.add(tell)
        return Effect.sync(() => waiting.delete(tell))
      }),
    offer: (name, dispatch, exchange) => {
      const offer = { ...exchange, name, dispatch }
      return Effect.acquireRelease(
        Effect.sync(() => {
          offers.set(dispatch.id, offer)
          present(offer)
        }),
        () => Effect.sync(() => offers.delete(dispatch.id))
      )
    },
    answer: (connection, dispatchId, answer) => {
      const offer = offers.get(dispatchId)
      if (offer && connections.get(offer.name) === connection) offer.onAnswer(answer)
    }
  }
})
