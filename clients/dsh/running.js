const ACTIVE = 2; // Cordis's `FiberState` is a const enum, so there is none to import.

/**
 * False from the moment that dsh starts to shut down or to unload this plugin. Its services then go one by one,
 * while its agents are still listed as idle.
 *
 * @param {Dsh.Context} ctx
 */
export function isRunning(ctx) {
  return [ctx.root, ctx].every(({ fiber }) => fiber.state === ACTIVE);
}
