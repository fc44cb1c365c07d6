import { memoize } from "../codec/memoize.js";
import { mismatch, within, withinKey } from "../wire/fault.js";
import {
  type Branches,
  checkedRecord,
  entriesOf,
  fieldIn,
  type Form,
  inBranch,
  type MapForm,
  type RecordForm,
} from "./form.js";

/**
 * Compares two values, or throws a Fault on a wrong one. `depthLeft` is how many more recursive records may be entered.
 */
type Equals = (one: unknown, other: unknown, depthLeft: number) => boolean;

function ofRecord(form: RecordForm, comparerOf: (form: Form) => Equals): Equals {
  const { fields, depth } = form;
  let comparers: Equals[] | undefined;
  return (one, other, depthLeft) => {
    if (one === other) return true;
    const left = checkedRecord(form, one, depthLeft);
    const right = checkedRecord(form, other, depthLeft);
    comparers ??= fields.map((field) => comparerOf(field.form));
    let index = 0;
    try {
      for (; index < fields.length; index++) {
        const field = fields[index]!;
        if (!comparers[index]!(fieldIn(left, form, field), fieldIn(right, form, field), depthLeft - depth))
          return false;
      }
    } catch (error) {
      throw within(error, `.${fields[index]!.name}`);
    }
    return true;
  };
}

function ofArray(equals: Equals): Equals {
  return (one, other, depthLeft) => {
    if (!Array.isArray(one)) throw mismatch("an array", one);
    if (!Array.isArray(other)) throw mismatch("an array", other);
    if (one.length !== other.length) return false;
    let index = 0;
    try {
      while (index < one.length && equals(one[index], other[index], depthLeft)) index++;
    } catch (error) {
      throw within(error, `[${index}]`);
    }
    return index === one.length;
  };
}

function ofMap(form: MapForm, equals: Equals): Equals {
  return (one, other, depthLeft) => {
    const unmatched = new Map(entriesOf(form, other));
    for (const [key, item] of entriesOf(form, one)) {
      try {
        if (!unmatched.has(key) || !equals(item, unmatched.get(key), depthLeft)) return false;
      } catch (error) {
        throw withinKey(error, key);
      }
      unmatched.delete(key);
    }
    return unmatched.size === 0;
  };
}

function ofUnion(branches: Branches, comparers: readonly Equals[]): Equals {
  return (one, other, depthLeft) => {
    if ((one === null || other === null) && branches.hasNull) return one === other;
    const branch = branches.ofValue(one);
    if (branch !== branches.ofValue(other)) return false;
    try {
      return comparers[branch.index]!(branch.unwrap(one), branch.unwrap(other), depthLeft);
    } catch (error) {
      throw inBranch(error, branch);
    }
  };
}

export function comparer(root: Form): Equals {
  const comparerOf = memoize((form: Form): Equals => {
    switch (form.kind) {
      case "null":
      case "boolean":
        return (one, other) => one === other;
      case "scalar": {
        const meaning = form.equalityKey ?? form.toPlain;
        return (one, other) => Object.is(one, other) || meaning(one) === meaning(other);
      }
      case "record":
        return ofRecord(form, comparerOf);
      case "array":
        return ofArray(comparerOf(form.item));
      case "map":
        return ofMap(form, comparerOf(form.item));
      case "union":
        return ofUnion(
          form.branches,
          form.branches.all.map((branch) => comparerOf(branch.form)),
        );
    }
  });
  return comparerOf(root);
}
