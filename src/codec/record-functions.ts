import type { RecordSchema } from "../schema/model.js";
import type { Code } from "./code.js";
import { merge, type MergedStep, printSteps, type Step } from "./merge.js";

/**
 * A function takes no more steps than this; a wider record is split. V8 does not optimize a larger one, TypeScript does
 * not analyse it, and a writer's steps, at up to 15 bytes each, must fit the Writer's ROOM.
 */
export const MAX_STEPS = 160;

/** Up to MAX_STEPS steps, printed. */
export interface Part {
  readonly statements: string;
}

export interface RecordRequest {
  readonly verb: string;
  /** The record that the function is named after. */
  readonly record: RecordSchema;
  /** Its counterpart on the wire, in the version at hand. */
  readonly written: RecordSchema;
  readonly steps: () => Step[];
  /** Called once, after the last version, so it may depend on `record` alone. */
  readonly define: (name: string, parts: readonly Part[]) => void;
}

interface RecordFunction {
  readonly name: string;
  readonly define: RecordRequest["define"];
  readonly versions: number[];
  steps: MergedStep[];
}

/** One function for each record, whatever the number of versions. A queue keeps deep schemas off the call stack. */
export class RecordFunctions {
  private readonly code: Code;
  /** A record has several where one version reads it from several of the writer's records. */
  private readonly functions = new Map<string, RecordFunction[]>();
  private taken = new Map<string, Map<RecordSchema, RecordFunction>>();
  private queue: [RecordFunction, RecordRequest][] = [];

  constructor(code: Code) {
    this.code = code;
  }

  nameOf(request: RecordRequest): string {
    const { verb, record, written, define } = request;
    const key = `${verb} ${record.fullName}`;
    const taken = this.taken.get(key) ?? new Map<RecordSchema, RecordFunction>();
    const known = taken.get(written);
    if (known) return known.name;
    const functions = this.functions.get(key) ?? [];
    this.functions.set(key, functions);
    const next = (functions[taken.size] ??= {
      name: this.code.name(`${verb}$${record.name}`),
      define,
      versions: [],
      steps: [],
    });
    this.taken.set(key, taken.set(written, next));
    this.queue.push([next, request]);
    return next.name;
  }

  /** Prints each version, in ascending order, and returns the name of a function that serves them all. */
  print<Version extends { readonly version: number }>(
    versions: readonly Version[],
    rootOf: (version: Version) => string,
    defineRoot: (statements: string) => string,
    call: (name: string) => string,
  ): string {
    let roots: MergedStep[] = [];
    const names = new Set<string>();
    versions.forEach((version, position) => {
      this.taken = new Map();
      this.queue = [];
      const name = rootOf(version);
      names.add(name);
      roots = merge(roots, [{ text: call(name) }], position);
      for (const [target, request] of this.queue) {
        const steps = request.steps().filter(({ text }) => text !== "");
        target.steps = merge(target.steps, steps, target.versions.push(version.version) - 1);
      }
    });
    for (const { name, define, steps, versions: served } of [...this.functions.values()].flat()) {
      define(name, split(steps, served));
    }
    const numbers = versions.map(({ version }) => version);
    return names.size === 1 ? [...names][0]! : defineRoot(printSteps(roots, numbers));
  }
}

function split(steps: readonly MergedStep[], versions: readonly number[]): Part[] {
  return Array.from({ length: Math.max(1, Math.ceil(steps.length / MAX_STEPS)) }, (_, index) => {
    const part = steps.slice(index * MAX_STEPS, (index + 1) * MAX_STEPS);
    return { statements: printSteps(part, versions) };
  });
}
