import { idOf } from "../../schema/identity.js";
import type { RecordSchema } from "../../schema/model.js";
import type { Code } from "./code.js";
import { merge, type MergedStep, printSteps, type Step } from "./merge.js";

/**
 * A record with more steps is split into several functions. V8 does not optimize a larger one, TypeScript does not
 * analyse it, and a writer's steps, at up to 15 bytes each, must fit the Writer's ROOM.
 */
export const MAX_STEPS = 160;

interface RecordRequest {
  readonly verb: string;
  /** The record that the function is named after. */
  readonly record: RecordSchema;
  /** The record on the wire, in the version that is being printed. */
  readonly written: RecordSchema;
  readonly steps: () => Step[];
  /**
   * Declares the function from its parts, each of up to MAX_STEPS steps. It is called once, after the last version, so
   * it may depend only on `record`.
   */
  readonly define: (name: string, parts: readonly string[]) => void;
}

interface RecordFunction {
  readonly name: string;
  readonly define: RecordRequest["define"];
  readonly versions: number[];
  steps: MergedStep[];
  last?: Printed;
}

/** One version's steps for a record, and the functions that they call. */
interface Printed {
  readonly written: RecordSchema;
  readonly steps: readonly Step[];
  readonly calls: readonly Call[];
}

type Call = readonly [request: RecordRequest, name: string];

/**
 * Prints one function for each record, whatever the number of versions. A queue keeps deep schemas off the call stack.
 */
export class RecordFunctions {
  private readonly code: Code;
  /** The functions of each record. It has several if one version reads it from several of the writer's records. */
  private readonly functions = new Map<string, RecordFunction[]>();
  /** The functions that the version being printed uses, by the full name of the written record. */
  private inUse = new Map<string, Map<string, RecordFunction>>();
  private calls: Call[] = [];
  private queue: [RecordFunction, RecordRequest][] = [];

  constructor(code: Code) {
    this.code = code;
  }

  nameOf(request: RecordRequest): string {
    const name = this.functionFor(request);
    this.calls.push([request, name]);
    return name;
  }

  private functionFor(request: RecordRequest): string {
    const { verb, record, written, define } = request;
    const key = `${verb} ${record.fullName}`;
    const inUse = this.inUse.get(key) ?? new Map<string, RecordFunction>();
    const known = inUse.get(written.fullName);
    if (known) return known.name;
    const functions = this.functions.get(key) ?? [];
    this.functions.set(key, functions);
    const next = (functions[inUse.size] ??= {
      name: this.code.name(`${verb}$${record.name}`),
      define,
      versions: [],
      steps: [],
    });
    this.inUse.set(key, inUse.set(written.fullName, next));
    this.queue.push([next, request]);
    return next.name;
  }

  /**
   * Returns a version's steps for a record. Most records are the same as in the last version, whose steps are reused.
   */
  private stepsOf(target: RecordFunction, { written, steps }: RecordRequest): readonly Step[] {
    const { last } = target;
    const isSame = last && idOf(last.written) === idOf(written);
    if (isSame && last.calls.every(([request, name]) => this.functionFor(request) === name)) return last.steps;
    const calls = (this.calls = []);
    target.last = { written, steps: steps().filter(({ text }) => text !== ""), calls };
    this.calls = [];
    return target.last.steps;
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
      this.inUse = new Map();
      this.queue = [];
      const name = rootOf(version);
      names.add(name);
      roots = merge(roots, [{ text: call(name) }], position);
      for (const [target, request] of this.queue) {
        const steps = this.stepsOf(target, request);
        target.steps = merge(target.steps, steps, target.versions.length);
        target.versions.push(version.version);
      }
    });
    for (const { name, define, steps, versions: served } of [...this.functions.values()].flat()) {
      define(name, split(steps, served));
    }
    const numbers = versions.map(({ version }) => version);
    return names.size === 1 ? [...names][0]! : defineRoot(printSteps(roots, numbers));
  }
}

function split(steps: readonly MergedStep[], versions: readonly number[]): string[] {
  return Array.from({ length: Math.max(1, Math.ceil(steps.length / MAX_STEPS)) }, (_, index) => {
    const part = steps.slice(index * MAX_STEPS, (index + 1) * MAX_STEPS);
    return printSteps(part, versions);
  });
}
