// Turns plain values into values. The input may be anything, so only an object's own enumerable properties are read,
// and one that is undefined counts as absent. That is what JSON.stringify would see.
import { linkConversion } from "../codec/calls.js";
import { mappingFor, ownMappingFor } from "../codec/converters.js";
import { MAX_FREE_DEFAULT_SIZE } from "../codec/defaults.js";
import { memoize } from "../codec/memoize.js";
import { conversionOf } from "../codec/options.js";
import type { Datum } from "../schema/model.js";
import { listed } from "../schema/suggest.js";
import type { ValueOptions } from "../wire/codec.js";
import type { Mapping } from "../wire/converters.js";
import { unlessFault } from "../wire/fault.js";
import { isWellFormed } from "../wire/native.js";
import { DEFAULT_MAX_DEPTH } from "../wire/reader.js";
import { type Fields, isObject, setKey } from "../wire/values.js";
import {
  type ArrayForm,
  type Branch,
  type Branches,
  type FieldForm,
  type Form,
  type MapForm,
  type RecordForm,
  type ScalarForm,
  takesKey,
  type UnionForm,
} from "./form.js";
import { suggestion } from "./scalars.js";
import { Validation } from "./validation.js";

/**
 * Reads a plain value, and reports each problem to `validation`; the result is then meaningless. `depthLeft` is how
 * many more recursive records may be entered.
 */
type FromPlain = (plain: unknown, validation: Validation, level: number, depthLeft: number) => unknown;

const TOO_DEEP = "nested too deeply, or circular; see maxDepth";

/**
 * Accepts class instances and the objects of other realms, but no Map or Date. The `constructor` test is a fast path.
 */
function isPlainObject(plain: unknown): plain is Fields {
  return typeof plain === "object" && plain !== null && ((plain as Fields).constructor === Object || isObject(plain));
}

function toScalar(form: ScalarForm): FromPlain {
  const { fromPlain, advise } = form;
  return (plain, validation, level) =>
    fromPlain(plain) ?? validation.reportMismatch(level, form, plain, advise?.(plain));
}

function absentField(
  field: FieldForm,
  options: ValueOptions,
): (validation: Validation, level: number, depthLeft: number) => unknown {
  const size = field.field?.default?.size ?? 0;
  const reason = field.fallback ? ", and its default cannot be encoded" : "";
  const missing = `expected ${field.form.expected}, but the field is missing${reason}`;
  const mapping = field.field?.default && mappingFor(field.field.type, options);
  let depth: number | undefined;
  return (validation, level, depthLeft) => {
    depth ??= defaultDepth(field, options);
    if (depth === Infinity) return validation.report(level, "MISSING_FIELD", missing);
    if (depth > depthLeft) return validation.report(level, "LIMIT_EXCEEDED", TOO_DEEP);
    if (size > MAX_FREE_DEFAULT_SIZE) validation.countDefault(size);
    return mapping ? validation.converted(level, mapping, field.fallback!(), undefined) : field.fallback!();
  };
}

function toRecord(form: RecordForm, readerOf: (form: Form) => FromPlain, options: ValueOptions): FromPlain {
  const { fields, indexes, blank, depth } = form;
  const names = fields.map(({ name }) => name);
  let readers: FromPlain[] | undefined;
  let fillers: ReturnType<typeof absentField>[] | undefined;

  function fillIn(record: Record<string, unknown>, validation: Validation, level: number, depthLeft: number): void {
    fillers ??= fields.map((field) => absentField(field, options));
    for (let index = 0; index < names.length; index++) {
      const name = names[index]!;
      if (record[name] !== undefined) continue;
      validation.path[level] = name;
      record[name] = fillers[index]!(validation, level + 1, depthLeft);
    }
  }

  return (plain, validation, level, depthLeft) => {
    if (!isPlainObject(plain)) return validation.reportMismatch(level, form, plain);
    if (depthLeft < depth) return validation.report(level, "LIMIT_EXCEEDED", TOO_DEEP, plain);
    validation.enter(plain, names.length);
    readers ??= fields.map((field) => readerOf(field.form));
    const { path } = validation;
    const record = { ...blank };
    let given = 0;
    for (const key in plain) {
      if (!Object.prototype.hasOwnProperty.call(plain, key)) continue;
      // Fields mostly come in the schema's order.
      const index = given < names.length && names[given] === key ? given : indexes.get(key);
      path[level] = key;
      try {
        const item = plain[key];
        if (item === undefined) continue;
        if (index === undefined) {
          validation.report(
            level + 1,
            "UNKNOWN_FIELD",
            `${form.name} has no such field${suggestion(key, names)}`,
            item,
          );
          continue;
        }
        record[key] = readers[index]!(item, validation, level + 1, depthLeft - depth);
        given++;
      } catch (error) {
        validation.reportThrown(level + 1, error);
        if (index !== undefined) record[key] = null;
      }
    }
    if (given < names.length) fillIn(record, validation, level, depthLeft - depth);
    return record;
  };
}

function toArray(form: ArrayForm, read: FromPlain): FromPlain {
  return (plain, validation, level, depthLeft) => {
    if (!Array.isArray(plain)) return validation.reportMismatch(level, form, plain);
    const { length } = plain;
    validation.enter(plain, length);
    const { path } = validation;
    const items: unknown[] = [];
    for (let index = 0; index < length; index++) {
      path[level] = index;
      try {
        items.push(read(plain[index], validation, level + 1, depthLeft));
      } catch (error) {
        validation.reportThrown(level + 1, error);
      }
    }
    return items;
  };
}

function toMap(form: MapForm, read: FromPlain): FromPlain {
  return (plain, validation, level, depthLeft) => {
    if (!isPlainObject(plain)) return validation.reportMismatch(level, form, plain);
    const keys = Object.keys(plain);
    validation.enter(plain, keys.length);
    const map = form.isObject ? {} : new Map<string, unknown>();
    for (const key of keys) {
      validation.path[level] = key;
      try {
        const item = plain[key];
        if (item === undefined) continue;
        if (!isWellFormed.call(key))
          validation.report(level + 1, "INVALID_VALUE", "the key holds half of a surrogate pair", key);
        const value = read(item, validation, level + 1, depthLeft);
        if (map instanceof Map) map.set(key, value);
        else setKey(map, key, value);
      } catch (error) {
        validation.reportThrown(level + 1, error);
      }
    }
    return map;
  };
}

/** Returns the one branch that has the most of these keys. Its issues best explain an object that fits no branch. */
function closestBranch({ objects }: Branches, keys: readonly string[]): Branch | undefined {
  const counts = objects.map((branch) => keys.filter((key) => takesKey(branch, key)).length);
  const most = counts.reduce((a, b) => Math.max(a, b), 0);
  const best = objects.filter((_, index) => counts[index] === most);
  return best.length === 1 ? best[0] : undefined;
}

function toUnion(form: UnionForm, readers: readonly FromPlain[]): FromPlain {
  const { branches } = form;
  const [array, boolean] = [branches.ofKind("array"), branches.ofKind("boolean")];

  function scalar(plain: string | number, validation: Validation, level: number): unknown {
    const takes = ({ form }: Branch): boolean => (form as ScalarForm).fromPlain(plain) !== undefined;
    const found = branches.ofParsed(plain);
    if (found && takes(found)) return found.wrap(readers[found.index]!(plain, validation, level, 0));
    const offered = branches.candidatesFor(plain).map(({ branch }) => branch);
    const advice = offered.map(({ form }) => (form as ScalarForm).advise?.(plain)).find(Boolean) ?? "";
    const other = offered.find(takes)?.name;
    const tagging = other === undefined ? "" : `. As ${other} it needs a tag, as in {"${other}": …}`;
    return validation.reportMismatch(level, form, plain, advice + tagging);
  }

  function noBranch(plain: Fields, keys: readonly string[], validation: Validation, level: number): null {
    const matches = branches.ofKeys(keys).map(({ name }) => name);
    const advice =
      matches.length > 1
        ? ` that could be ${listed(matches)}; put it in a tag, as in {"${matches[0]!}": {…}}`
        : keys.length === 1
          ? suggestion(keys[0]!, branches.byName.keys())
          : "";
    return validation.reportMismatch(level, form, plain, advice);
  }

  return (plain, validation, level, depthLeft) => {
    if (plain === null && branches.hasNull) return null;
    if (typeof plain === "string" || typeof plain === "number") return scalar(plain, validation, level);
    let branch: Branch | undefined;
    let own = plain;
    if (isPlainObject(plain)) {
      const keys = givenKeys(plain);
      const isPair = branches.takesPairs && keys.length === 2 && keys.includes("type") && keys.includes("value");
      if (isPair || branches.isTag(keys)) {
        branch = branches.byName.get((isPair ? plain.type : keys[0]) as string);
        if (!branch) return noBranch(plain, keys, validation, level);
        const key = (validation.path[level++] = isPair ? "value" : keys[0]!);
        own = plain[key];
      } else {
        const found = branches.ofKeys(keys);
        branch = found.length === 0 ? closestBranch(branches, keys) : found.length === 1 ? found[0] : undefined;
        if (!branch) return noBranch(plain, keys, validation, level);
      }
    } else branch = Array.isArray(plain) ? array : typeof plain === "boolean" ? boolean : undefined;
    if (!branch) return validation.reportMismatch(level, form, plain);
    return branch.wrap(readers[branch.index]!(own, validation, level, depthLeft));
  };
}

/** Applies a converter after `read`, but only to a value that has no issues. */
function thenConverted(read: FromPlain, mapping: Mapping): FromPlain {
  return (plain, validation, level, depthLeft) => {
    const before = validation.issues.length;
    const value = read(plain, validation, level, depthLeft);
    return validation.issues.length > before ? null : validation.converted(level, mapping, value, plain);
  };
}

function givenKeys(plain: Fields): string[] {
  return Object.keys(plain).filter((key) => plain[key] !== undefined);
}

export interface Validated {
  readonly value: unknown;
  readonly validation: Validation;
}

/** Returns a function that never throws. The value that it returns is valid only if the validation has no issues. */
export function validator(root: Form, options: ValueOptions): (plain: unknown) => Validated {
  const readerOf = memoize((form: Form): FromPlain => {
    const mapping = form.schema && ownMappingFor(form.schema, options);
    return mapping ? thenConverted(build(form), mapping) : build(form);
  });
  const build = (form: Form): FromPlain => {
    switch (form.kind) {
      case "null":
        return (plain, validation, level) => (plain === null ? plain : validation.reportMismatch(level, form, plain));
      case "boolean":
        return (plain, validation, level) =>
          typeof plain === "boolean" ? plain : validation.reportMismatch(level, form, plain);
      case "scalar":
        return toScalar(form);
      case "record":
        return toRecord(form, readerOf, options);
      case "array":
        return toArray(form, readerOf(form.item));
      case "map":
        return toMap(form, readerOf(form.item));
      case "union": {
        const { optional, all } = form.branches;
        if (!optional)
          return toUnion(
            form,
            all.map((branch) => readerOf(branch.form)),
          );
        const read = readerOf(optional.form);
        return (plain, validation, level, depthLeft) =>
          plain === null ? null : read(plain, validation, level, depthLeft);
      }
    }
  };
  const read = readerOf(root);
  const maxDepth = options.maxDepth ?? DEFAULT_MAX_DEPTH;
  return (plain) => {
    const validation = new Validation(options);
    try {
      return { value: read(plain, validation, 0, maxDepth), validation };
    } catch (error) {
      if (!validation.isStopped) validation.reportThrown(0, error);
      return { value: undefined, validation };
    }
  };
}

function depthOf(datum: Datum, options: ValueOptions): number {
  if (datum.kind === "compound") {
    const own = datum.schema.type === "record" && datum.schema.recursive ? 1 : 0;
    return own + datum.children.reduce((most, child) => Math.max(most, depthOf(child, options)), 0);
  }
  const conversion = conversionOf(datum.schema, options);
  if (!conversion) return 0;
  const [from, to] = [linkConversion(conversion.fromUnderlying), linkConversion(conversion.toUnderlying)];
  return unlessFault(() => to(from(datum.value))) === undefined ? Infinity : 0;
}

/**
 * Returns how much of maxDepth a field's default takes. It is Infinity if a plain value must supply the field, because
 * there is no default or `encode` refuses it, as it does "" for a UUID.
 */
export function defaultDepth({ field, fallback }: FieldForm, options: ValueOptions): number {
  return field?.default && fallback?.() !== undefined ? depthOf(field.default, options) : Infinity;
}
