// Reads with closures built from the plan. Each starts at `p` and leaves `r.pos` after what it read.
import type { RecordSchema } from "../../schema/model.js";
import type { Read } from "../../wire/codec.js";
import { within } from "../../wire/fault.js";
import { enterReading } from "../../wire/reader.js";
import type { Fields } from "../../wire/values.js";

/** Reads a union's index, and then that branch. */
export function unionReader(branches: readonly Read<unknown>[]): Read<unknown> {
  return (r, p) => branches[r.index(p, branches.length)]!(r, r.pos);
}

export interface FieldStep {
  readonly name: string;
  readonly read: Read<unknown>;
  /** This is false for a field that only the writer has, which is skipped. */
  readonly isKept: boolean;
}

export interface RecordSteps {
  readonly steps: readonly FieldStep[];
  /** The template of the record's values. It is undefined if the record is skipped. */
  readonly blank?: Fields;
  /** The number of values that count against maxZeroWidthItems, because the record takes no bytes. */
  readonly unpaid?: number;
}

export function recordReader({ recursive }: RecordSchema, build: () => RecordSteps): Read<unknown> {
  let built: RecordSteps | undefined;
  return (r, p) => {
    const { steps, blank, unpaid } = (built ??= build());
    if (recursive) enterReading(r, p);
    if (unpaid) r.spend(p, unpaid);
    const record: Record<string, unknown> | undefined = blank && { ...blank };
    let index = 0;
    r.pos = p;
    try {
      for (; index < steps.length; index++) {
        const step = steps[index]!;
        const value = step.read(r, r.pos);
        if (step.isKept) record![step.name] = value;
      }
    } catch (error) {
      throw within(error, `.${steps[index]!.name}`);
    }
    if (recursive) r.depthLeft++;
    return record;
  };
}
