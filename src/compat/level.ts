/**
 * A compatibility level. BACKWARD means that new code reads old data, FORWARD that old code reads new data, and FULL
 * both. A TRANSITIVE level compares with every earlier version, and the others with the previous one.
 */
export type Level =
  "NONE" | "BACKWARD" | "BACKWARD_TRANSITIVE" | "FORWARD" | "FORWARD_TRANSITIVE" | "FULL" | "FULL_TRANSITIVE";

/** How many earlier versions a level compares with, in each direction. */
export interface Lookback {
  readonly backward: number;
  readonly forward: number;
}

export const LEVELS: Readonly<Record<Level, Lookback>> = {
  NONE: { backward: 0, forward: 0 },
  BACKWARD: { backward: 1, forward: 0 },
  BACKWARD_TRANSITIVE: { backward: Infinity, forward: 0 },
  FORWARD: { backward: 0, forward: 1 },
  FORWARD_TRANSITIVE: { backward: 0, forward: Infinity },
  FULL: { backward: 1, forward: 1 },
  FULL_TRANSITIVE: { backward: Infinity, forward: Infinity },
};

export function isTransitive(level: Level): boolean {
  return Math.max(LEVELS[level].backward, LEVELS[level].forward) > 1;
}
