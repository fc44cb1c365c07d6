// Defines a partition's stage on a replica. Only this file knows which fields of a checkpoint encode it.
import type { PartitionState } from "../../generated/PartitionState.js";

/**
 * A partition goes through loading, settling, replaying and ready, and skips replaying unless it is hybrid. It can fail
 * while it loads or replays. docs/stores.md has the diagram.
 */
export type Stage = "loading" | "settling" | "replaying" | "ready" | "failed";

type Stored = Pick<PartitionState, "phase" | "replaying" | "endOfPushOffset">;

export function stageOf(state: Stored | undefined): Stage {
  if (state?.phase === "FAILED") return "failed";
  if (state?.phase === "READY") return "ready";
  if (state?.replaying) return "replaying";
  return (state?.endOfPushOffset ?? null) === null ? "loading" : "settling";
}

/** Returns the fields that put a checkpoint at a stage. Settling needs none: it begins with the end of the push. */
export function atStage(stage: "replaying" | "ready" | "failed"): Pick<Stored, "phase" | "replaying"> {
  const phases = { replaying: "LOADING", ready: "READY", failed: "FAILED" } as const;
  return { phase: phases[stage], replaying: stage === "replaying" };
}

/** Says whether the push's records are in place, so that real-time writes can be applied over them. */
export function isLoaded(stage: Stage): boolean {
  return stage === "replaying" || stage === "ready";
}

export function isFinal(stage: Stage): boolean {
  return stage === "ready" || stage === "failed";
}
