import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1]!;
}

export function geometricMean(values: readonly number[]): number {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

export function millisOf(action: () => void): number {
  const start = performance.now();
  action();
  return performance.now() - start;
}

/** One function, and the inputs to call it with in turn. */
export interface Contender {
  readonly call: (input: never, argument: never) => unknown;
  readonly inputs: readonly unknown[];
  /** Passed after each input, so that no wrapper is timed. */
  readonly argument?: unknown;
}

const WARM_MILLIS = 400;
const ROUND_MILLIS = 25;
const ROUNDS = 31;
const GOLDEN_RATIO = 0.618034;

/** Holds each result, so that the engine cannot leave out the work of making it. */
export const sink: unknown[] = [];

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc") as (options: { type: "minor" }) => void;

/** Leaves no young garbage for the next contender to pay for. What survives one collection takes another. */
function collectYoung(): void {
  collect({ type: "minor" });
  collect({ type: "minor" });
}

function nanosPerCall({ call, inputs, argument }: Contender, millis: number): number {
  for (let calls = inputs.length, elapsed = 0; ; calls += inputs.length) {
    const start = performance.now();
    for (const input of inputs) sink[0] = call(input as never, argument as never);
    elapsed += performance.now() - start;
    if (elapsed < millis) continue;
    collectYoung();
    return (elapsed * 1e6) / calls;
  }
}

/** Gives each round's nanoseconds a call. All warm up first, as in a service with many schemas, and then take turns. */
export function race(contenders: readonly Contender[]): Map<Contender, number[]> {
  for (const contender of contenders) nanosPerCall(contender, WARM_MILLIS);
  const nanos = new Map(contenders.map((contender): [Contender, number[]] => [contender, []]));
  for (let round = 0; round < ROUNDS; round++) {
    // The order alternates and its start moves, or a full collection would fall on one contender in every round.
    const start = Math.floor(((round * GOLDEN_RATIO) % 1) * contenders.length);
    const rotated = [...contenders.slice(start), ...contenders.slice(0, start)];
    const order = round % 2 === 0 ? rotated : rotated.toReversed();
    for (const contender of order) nanos.get(contender)!.push(nanosPerCall(contender, ROUND_MILLIS));
  }
  return nanos;
}

/** Compares round by round, since a shared machine changes its speed from one second to the next. */
export function speedUp(peer: readonly number[], ours: readonly number[]): number {
  return median(peer.map((nanos, round) => nanos / ours[round]!));
}

export function printTable(rows: readonly (readonly string[])[]): void {
  const widths = rows[0]!.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const pad = (cell: string, column: number): string =>
    column === 0 ? cell.padEnd(widths[0]!) : cell.padStart(widths[column]!);
  console.log(`\n${rows.map((row) => row.map(pad).join("  ")).join("\n")}`);
}
