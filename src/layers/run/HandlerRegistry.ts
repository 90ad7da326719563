/** Makes handlers available to runs. What they require becomes what the layer requires. */
import { Context, Effect, Layer, Scope } from "effect"
import { type Handler, Handlers } from "../../services/run/Handlers.ts"

/** A later handler replaces an earlier one of the same name. */
export const layer = <R>(handlers: ReadonlyArray<Handler<R>>): Layer.Layer<Handlers, never, R> =>
  Layer.effect(
    Handlers,
    Effect.map(Effect.context<R>(), (services) => {
      const bind = ({ prepare, run, ...traits }: Handler<R>): Handler => ({
        ...traits,
        prepare: prepare && ((plan, step) => Effect.provideContext(prepare(plan, step), services)),
        // The step's own scope takes the place of the layer's.
        run: (context) =>
          Effect.flatMap(Effect.scope, (scope) =>
            Effect.provideContext(run(context), Context.add(services, Scope.Scope, scope))
          )
      })
      return new Map(handlers.map((handler) => [handler.name, bind(handler)]))
    })
  )
