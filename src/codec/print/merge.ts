// Most of a record is the same from one version to the next, so one function serves them all: its steps are the
// versions' steps merged in order, each behind a test of the version where not all have it.
import { block, lines } from "./code.js";

export interface Step {
  readonly text: string;
}

export interface MergedStep extends Step {
  /** The versions that have this step, as ranges of positions in the function's list of versions. */
  readonly runs: [first: number, last: number][];
}

interface Match {
  readonly step: number;
  readonly merged: number;
  readonly previous: Match | undefined;
}

/** Maps the steps of a longest common subsequence to their positions in `merged`, by Hunt and Szymanski's algorithm. */
function align(merged: readonly Step[], steps: readonly Step[]): Map<number, number> {
  const positions = new Map<string, number[]>();
  for (let position = merged.length - 1; position >= 0; position--) {
    const { text } = merged[position]!;
    const known = positions.get(text);
    if (known) known.push(position);
    else positions.set(text, [position]);
  }
  const tails: Match[] = [];
  steps.forEach(({ text }, step) => {
    for (const position of positions.get(text) ?? []) {
      let [low, high] = [0, tails.length];
      while (low < high) {
        const middle = (low + high) >> 1;
        if (tails[middle]!.merged < position) low = middle + 1;
        else high = middle;
      }
      tails[low] = { step, merged: position, previous: tails[low - 1] };
    }
  });
  const aligned = new Map<number, number>();
  for (let match = tails.at(-1); match; match = match.previous) aligned.set(match.step, match.merged);
  return aligned;
}

/** Adds the steps of the version at `position`, which follows all those merged so far. */
export function merge(merged: readonly MergedStep[], steps: readonly Step[], position: number): MergedStep[] {
  const aligned = align(merged, steps);
  const result: MergedStep[] = [];
  let next = 0;
  steps.forEach((step, index) => {
    const match = aligned.get(index);
    if (match === undefined) {
      result.push({ ...step, runs: [[position, position]] });
      return;
    }
    while (next <= match) result.push(merged[next++]!);
    const { runs } = merged[match]!;
    if (runs.at(-1)![1] === position - 1) runs.at(-1)![1] = position;
    else runs.push([position, position]);
  });
  return result.concat(merged.slice(next));
}

/** Prints the test of the version that guards a step. It is empty if every version has the step. */
function conditionOf({ runs }: MergedStep, versions: readonly number[]): string {
  const tests = runs.map(([first, last]) => {
    if (first === last && versions.length > 1) return `version === ${versions[first]}`;
    const bounds = [
      first > 0 ? `version >= ${versions[first]}` : "",
      last < versions.length - 1 ? `version <= ${versions[last]}` : "",
    ];
    return bounds.filter(Boolean).join(" && ");
  });
  return tests.join(" || ");
}

export function printSteps(steps: readonly MergedStep[], versions: readonly number[]): string {
  const groups: { condition: string; texts: string[] }[] = [];
  for (const step of steps) {
    const condition = conditionOf(step, versions);
    const last = groups.at(-1);
    if (last?.condition === condition) last.texts.push(step.text);
    else groups.push({ condition, texts: [step.text] });
  }
  return lines(groups.map(({ condition, texts }) => (condition ? `if (${condition}) ${block(texts)}` : lines(texts))));
}
