import { world } from "../machine/world.js";

export const MINUTE = 60_000;
export const DAY = 24 * 60 * MINUTE;

/** Chooses the lowest maximum age that a store allows, or none. */
export const someMaxAge = () => (world.random.chance(0.7) ? 10 * MINUTE : undefined);

/** Chooses the skew of a clock that is kept in time. */
export const slightSkew = () => world.random.between(-MINUTE / 2, MINUTE / 2);

/** Chooses a writer's skew. Any writer's clock may be wrong, and no other writer may suffer for it. */
export const writerSkew = () => slightSkew() + world.random.pick([0, 0, 0, 0, DAY, -DAY, 400 * DAY, -400 * DAY]);

/** Chooses a reader's skew, which may be anything, since a reader's clock must not matter. */
export const anySkew = () => world.random.pick([0, 400 * DAY, -400 * DAY]);
