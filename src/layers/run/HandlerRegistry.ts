/** Makes handlers available to runs. What they require becomes what the layer requires. */
import { Context, Effect, Layer, Scope } from "effect"
import { type Handler, Handlers } from "../../services/run/Handlers.ts"

/** A later handler replaces an earlier one of the same name. */
export const layer = <R>(handlers: ReadonlyArray<Handler<R>>): Layer.Layer<Handlers, never, R> =>
  Layer.effect(
    Handlers,
    Effect.map(Effect.context<R>(), (services) => {
      // The step's own scope takes the place of the layer's.
      const inStep = <A, E>(effect: Effect.Effect<A, E, R | Scope.Scope>): Effect.Effect<A, E, Scope.Scope> =>
        Effect.flatMap(Effect.scope, (scope) =>
          Effect.provideContext(effect, Context.add(services, Scope.Scope, scope))
        )
      const bind = ({ hint, preflight, prepare, run, ...traits }: Handler<R>): Handler => ({
        ...traits,
        prepare: prepare && ((plan, step) => Effect.provideContext(prepare(plan, step), services)),
        preflight: preflight && ((plan, step) => Effect.provideContext(preflight(plan, step), services)),
        hint: hint && ((context) => inStep(hint(context))),
        run: (context) => inStep(run(context))
      })
      return new Map(handlers.map((handler) => [handler.name, bind(handler)]))
    })
  )
