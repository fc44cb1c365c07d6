import { memoize } from "../codec/memoize.js";
import { mismatch, reject, within, withinKey } from "../wire/fault.js";
import { setKey } from "../wire/values.js";
import {
  type Branch,
  type Branches,
  checkedRecord,
  entriesOf,
  fieldIn,
  type Form,
  inBranch,
  type MapForm,
  type RecordForm,
} from "./form.js";

/** Makes a plain value, or throws a Fault. `depthLeft` is how many more recursive records may be entered. */
export type ToPlain = (value: unknown, depthLeft: number) => unknown;

function ofRecord(form: RecordForm, writerOf: (form: Form) => ToPlain): ToPlain {
  const { fields, blank, depth } = form;
  let writers: ToPlain[] | undefined;
  return (value, depthLeft) => {
    const record = checkedRecord(form, value, depthLeft);
    writers ??= fields.map((field) => writerOf(field.form));
    const plain = { ...blank };
    let index = 0;
    try {
      for (; index < fields.length; index++) {
        const field = fields[index]!;
        plain[field.name] = writers[index]!(fieldIn(record, form, field), depthLeft - depth);
      }
    } catch (error) {
      throw within(error, `.${fields[index]!.name}`);
    }
    return plain;
  };
}

function ofArray(write: ToPlain): ToPlain {
  return (value, depthLeft) => {
    if (!Array.isArray(value)) throw mismatch("an array", value);
    const plain: unknown[] = [];
    try {
      while (plain.length < value.length) plain.push(write(value[plain.length], depthLeft));
    } catch (error) {
      throw within(error, `[${plain.length}]`);
    }
    return plain;
  };
}

function ofMap(form: MapForm, write: ToPlain): ToPlain {
  return (value, depthLeft) => {
    const plain = {};
    for (const entry of entriesOf(form, value)) {
      try {
        setKey(plain, entry[0], write(entry[1], depthLeft));
      } catch (error) {
        throw withinKey(error, entry[0]);
      }
    }
    return plain;
  };
}

function isBare(branches: Branches, branch: Branch, plain: unknown): boolean {
  if (branch.tag === undefined) return true;
  switch (branch.form.kind) {
    case "record":
      return branches.isBareRecord(branch);
    case "map":
      return branches.isBareObject(branch, Object.keys(plain as object));
    case "scalar":
      return branches.isBarePlain(branch, plain as string | number);
    default:
      return true;
  }
}

function ofUnion(branches: Branches, writers: readonly ToPlain[]): ToPlain {
  return (value, depthLeft) => {
    if (value === null && branches.hasNull) return null;
    const branch = branches.ofValue(value);
    try {
      const plain = writers[branch.index]!(branch.unwrap(value), depthLeft);
      return isBare(branches, branch, plain) ? plain : { [branch.name]: plain };
    } catch (error) {
      throw inBranch(error, branch);
    }
  };
}

/** Returns a function that builds and caches the `ToPlain` of each form of one schema. */
export function plainWriters(): (form: Form) => ToPlain {
  const writerOf = memoize((form: Form): ToPlain => {
    switch (form.kind) {
      case "null":
        return (value) => (value === null ? value : reject("null", value));
      case "boolean":
        return (value) => (typeof value === "boolean" ? value : reject("a boolean", value));
      case "scalar":
        return form.toPlain;
      case "record":
        return ofRecord(form, writerOf);
      case "array":
        return ofArray(writerOf(form.item));
      case "map":
        return ofMap(form, writerOf(form.item));
      case "union":
        return ofUnion(
          form.branches,
          form.branches.all.map((branch) => writerOf(branch.form)),
        );
    }
  });
  return writerOf;
}
