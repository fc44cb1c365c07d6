// A form says how a type's values are represented in JSON. JSON text, plain values, JSON Schema and `equals` are each a
// walk over forms.
import { definitionUnder, isVariableDecimal } from "../codec/options.js";
import { describeShape, shapeOf, type UnionShape, unwrapped, wrapperOf } from "../codec/unions.js";
import { defaultMakers } from "../codec/walk/defaults.js";
import { describeType } from "../schema/describe.js";
import { definitionOf } from "../schema/logical-type.js";
import {
  type EnumSchema,
  type Field,
  type FixedSchema,
  isNamed,
  type PrimitiveSchema,
  type Schema,
  tagsOf,
  type UnionSchema,
} from "../schema/model.js";
import type { ValueOptions } from "../wire/codec.js";
import { mismatch, refuseDepth, reject, unlessFault, within } from "../wire/fault.js";
import { type Fields, type GivenField, givenField, isMap, isObject, valueIn } from "../wire/values.js";

export type JsonSchema = Record<string, unknown>;

interface Base {
  /** Describes the expected JSON, for messages. */
  readonly expected: string;
  /** This is absent for a part of a logical type, such as a duration's days. */
  readonly schema?: Schema;
}

/** Parses a JSON token. Returns undefined if the token is not a value of the type. */
export type FromToken = (text: string) => unknown;

/**
 * A type whose JSON is a string or a number. The functions that take a value throw a Fault if it has the wrong type.
 */
export interface ScalarForm extends Base {
  readonly kind: "scalar";
  readonly toPlain: (value: unknown) => string | number;
  /** Prints JSON text, which unlike a plain value can hold any long, and -0, as a number. */
  readonly print: (value: unknown) => string;
  /** Returns undefined for anything that is not a value of the type, and for a number that parsing may have rounded. */
  readonly fromPlain: (plain: unknown) => unknown;
  /** These three read JSON text: a string, a number as it is written, and a string that holds a long's digits. */
  readonly fromString?: FromToken | undefined;
  readonly fromNumber?: FromToken | undefined;
  readonly fromQuotedLong?: FromToken | undefined;
  /**
   * The whole numbers up to this size, and the strings of this pattern, go to this type in JSON text. `fromPlain`
   * refuses some of them, and a union must not pass those on to a later branch.
   */
  readonly claims?: { readonly wholes: number; readonly strings?: RegExp };
  /** Returns a key that is equal for equal values. It is needed where their plain values may differ. */
  readonly equalityKey?: (value: unknown) => string;
  /** Describes what `fromPlain` takes. */
  readonly jsonSchema: () => JsonSchema;
  /** Returns advice, or "", to append to the error about a plain value or a string. */
  readonly advise?: ((plain: unknown) => string) | undefined;
  /** Ends the message about a long that has no value of this type, if there are such longs. */
  readonly unfit?: string | undefined;
}

export interface FieldForm extends GivenField {
  /** This is absent for a part of a logical type. */
  readonly field?: Field;
  /** This is set after the record's form exists, since the field may refer to the record. */
  form: Form;
  /** Makes a fresh default. Returns undefined if the default has no value under the options. */
  readonly fallback: (() => unknown) | undefined;
}

export interface RecordForm extends Base {
  readonly kind: "record";
  readonly name: string;
  readonly fields: readonly FieldForm[];
  readonly indexes: ReadonlyMap<string, number>;
  /** How much of maxDepth the record takes: 1 if it is recursive. */
  readonly depth: 0 | 1;
  /**
   * The template of its values. Copies have the fields in order, one hidden class, and `__proto__` as an own property.
   */
  readonly blank: Fields;
  /** Whether a value may leave out a field that has a default, as avsc's may. */
  readonly fillsIn: boolean;
}

export interface ArrayForm extends Base {
  readonly kind: "array";
  readonly item: Form;
}

export interface MapForm extends Base {
  readonly kind: "map";
  readonly item: Form;
  /** Whether the values are plain objects and not Maps. */
  readonly isObject: boolean;
}

export interface UnionForm extends Base {
  readonly kind: "union";
  readonly branches: Branches;
}

export type Form =
  ScalarForm | RecordForm | ArrayForm | MapForm | UnionForm | (Base & { readonly kind: "null" | "boolean" });

export type Leaf = PrimitiveSchema | FixedSchema | EnumSchema;

export function recordForm(name: string, fields: readonly FieldForm[]): RecordForm {
  return {
    kind: "record",
    expected: `a record ${name} (an object)`,
    name,
    fields,
    indexes: new Map(fields.map((field, index) => [field.name, index])),
    depth: 0,
    blank: Object.fromEntries(fields.map((field) => [field.name, undefined])),
    fillsIn: false,
  };
}

/**
 * Builds a schema's form, which works on values before converters apply. `decimalForm` replaces the record form of a
 * VariableScaleDecimal.
 */
export function formOf(
  root: Schema,
  options: ValueOptions,
  leafForm: (schema: Leaf, options: ValueOptions) => Form,
  decimalForm?: () => Form,
): Form {
  const known = new Map<Schema, Form>();
  const makerOf = defaultMakers(options);
  const fieldForm = (field: Field): Omit<FieldForm, "form"> => {
    const make = field.default && makerOf(field.default);
    return { ...givenField(field.name), field, fallback: make && (() => unlessFault(make)) };
  };
  const build = (schema: Schema): Form => {
    switch (schema.type) {
      case "record": {
        if (decimalForm && isVariableDecimal(schema, options)) return { ...decimalForm(), schema };
        const fields = schema.fields.map(fieldForm) as FieldForm[];
        const [depth, fillsIn] = [schema.recursive ? 1 : 0, options.values === "avsc"] as const;
        const form = { ...recordForm(schema.name, fields), schema, depth, fillsIn };
        known.set(schema, form);
        for (const field of fields) field.form = within(field.field!.type);
        return form;
      }
      case "array":
        return { kind: "array", expected: "an array", schema, item: within(schema.items) };
      case "map": {
        const isObject = options.maps === "object";
        return { kind: "map", expected: "a map (an object)", schema, item: within(schema.values), isObject };
      }
      case "union": {
        const branches = new Branches(schema, schema.branches.map(within), options);
        return { kind: "union", expected: describeType(schema), schema, branches };
      }
      default:
        return { ...leafForm(schema, options), schema };
    }
  };
  const within = (schema: Schema): Form => {
    if (!known.has(schema)) known.set(schema, build(schema));
    return known.get(schema)!;
  };
  return within(root);
}

// The next three functions take a caller's value apart. They throw a Fault where `encode` would.

export function checkedRecord(form: RecordForm, value: unknown, depthLeft: number): object {
  if (typeof value !== "object" || value === null || Array.isArray(value)) throw mismatch(form.expected, value);
  return depthLeft >= form.depth ? value : refuseDepth();
}

export function fieldIn(record: object, { fillsIn }: RecordForm, field: FieldForm): unknown {
  const value = valueIn(record, field);
  return value === undefined && fillsIn ? field.fallback?.() : value;
}

export function entriesOf(form: MapForm, value: unknown): Iterable<readonly [string, unknown]> {
  if (form.isObject) return isObject(value) ? Object.entries(value) : reject("a plain object", value);
  if (!isMap(value)) throw mismatch("a Map", value);
  for (const key of value.keys()) if (typeof key !== "string") throw mismatch("a string as a key", key);
  return value as ReadonlyMap<string, unknown>;
}

// Decides which branch of a union a piece of plain JSON belongs to. Writers ask too, and add a tag if an untagged value
// would be read into another branch.

export interface Branch {
  readonly schema: Schema;
  readonly form: Form;
  readonly index: number;
  /** The branch's name in paths. It is undefined for null, and for T in `["null", T]`. */
  readonly tag: string | undefined;
  /** These make the union's value from the branch's, and the reverse. */
  readonly wrap: (value: unknown) => unknown;
  readonly unwrap: (value: unknown) => unknown;
  /** The branch's tag in plain JSON. `fullName` is its tag in the specification's JSON encoding. */
  readonly name: string;
  readonly fullName: string;
}

/** A branch that a token may belong to, with the function that parses the token for it. */
interface Candidate {
  readonly branch: Branch;
  readonly convert: FromToken;
}

/** A token goes to the narrowest type that can take it, so that few values need a tag. */
const STRING_ORDER = ["enum", "logical", "string", "decimal", "float", "double", "fixed", "bytes"];
const WHOLE_ORDER = ["int", "long", "decimal", "float", "double", "logical"];
const FRACTION_ORDER = ["float", "double", "decimal", "int", "long", "logical"];

function categoryOf(schema: Schema, options: ValueOptions): string {
  if (isVariableDecimal(schema, options)) return "decimal";
  const plain = (definitionUnder(schema, options) ?? definitionOf(schema))?.plain;
  return plain === undefined ? schema.type : plain.kind === "decimal" ? "decimal" : "logical";
}

function isClaimed({ form }: Branch, plain: string | number): boolean {
  const { claims } = form as ScalarForm;
  if (!claims) return false;
  if (typeof plain === "string") return claims.strings?.test(plain) ?? false;
  return Number.isInteger(plain) && Math.abs(plain) <= claims.wholes;
}

/** The branches of one union, and the rules that choose among them. */
export class Branches {
  readonly all: readonly Branch[];
  readonly hasNull: boolean;
  /** The branch T, if the union is `["null", T]`. */
  readonly optional: Branch | undefined;
  readonly byName: ReadonlyMap<string, Branch>;
  /** The branches whose JSON is an object. */
  readonly objects: readonly Branch[];
  /** Whether `{"type": "Put", "value": …}` is a tag around a value, as in TypeScript, and cannot be anything else. */
  readonly takesPairs: boolean;
  /** The next three list the branches to try, in order, for a string, a whole number and a fraction. */
  readonly strings: readonly Candidate[];
  readonly wholes: readonly Candidate[];
  private readonly fractions: readonly Candidate[];
  private readonly shape: UnionShape;
  private readonly byLabel: ReadonlyMap<unknown, Branch>;
  private readonly bareRecords = new Map<Branch, boolean>();

  constructor(union: UnionSchema, forms: readonly Form[], options: ValueOptions) {
    const shape = (this.shape = shapeOf(union, options));
    this.all = union.branches.map((schema, index) => {
      const tag = tagsOf(union)[index];
      const name = tag ?? (isNamed(schema) ? schema.name : schema.type);
      const fullName = isNamed(schema) && !name.startsWith(".") ? schema.fullName : name;
      const label = shape.labels[index];
      const unwrap: Branch["unwrap"] =
        label === undefined ? (value) => value : (value) => unwrapped(shape, label, value);
      return { schema, form: forms[index]!, index, tag, name, fullName, wrap: wrapperOf(shape, index), unwrap };
    });
    this.hasNull = this.ofKind("null") !== undefined;
    this.optional = this.all.find(({ form, tag }) => tag === undefined && form.kind !== "null");
    const tagged = this.all.filter(({ tag }) => tag !== undefined);
    this.byLabel = new Map(tagged.map((branch) => [shape.labels[branch.index], branch]));
    this.byName = new Map(this.all.flatMap((one) => [one.fullName, one.name].map((name) => [name, one] as const)));
    this.objects = this.all.filter(({ form }) => form.kind === "record" || form.kind === "map");
    this.takesPairs = !this.objects.some((branch) => takesKey(branch, "type"));
    // A quoted long comes last, so that no string which another branch can take is read as a number.
    this.strings = [
      ...this.candidates("fromString", STRING_ORDER, options),
      ...this.candidates("fromQuotedLong", WHOLE_ORDER, options),
    ];
    this.wholes = this.candidates("fromNumber", WHOLE_ORDER, options);
    this.fractions = this.candidates("fromNumber", FRACTION_ORDER, options);
  }

  private candidates(
    token: "fromString" | "fromNumber" | "fromQuotedLong",
    order: readonly string[],
    options: ValueOptions,
  ): Candidate[] {
    const hasDouble = this.all.some(({ schema }) => schema.type === "double");
    const candidates = this.all.flatMap((branch) => {
      const convert = branch.form.kind === "scalar" ? branch.form[token] : undefined;
      if (!convert) return [];
      const wouldRound = (text: string): boolean => !Object.is(shortFloat(Math.fround(Number(text))), Number(text));
      const mustBeExact = hasDouble && branch.schema.type === "float";
      return {
        branch,
        convert: mustBeExact ? (text: string) => (wouldRound(text) ? undefined : convert(text)) : convert,
      };
    });
    const rankOf = ({ branch }: Candidate): number => order.indexOf(categoryOf(branch.schema, options));
    return candidates.sort((a, b) => rankOf(a) - rankOf(b));
  }

  /** Returns the branches to try for a number's text, in order. */
  numbers(text: string): readonly Candidate[] {
    return this.wholes.length < 2 || /^-?\d+$/.test(text) ? this.wholes : this.fractions;
  }

  /** Returns the branches to try for a parsed string or number, in order. */
  candidatesFor(plain: string | number): readonly Candidate[] {
    return typeof plain === "string" ? this.strings : Number.isInteger(plain) ? this.wholes : this.fractions;
  }

  /** Returns the branch that a parsed string or number would go to as JSON text. That branch may still refuse it. */
  ofParsed(plain: string | number): Branch | undefined {
    const text = String(plain);
    return this.candidatesFor(plain).find(
      ({ branch, convert }) => isClaimed(branch, plain) || convert(text) !== undefined,
    )?.branch;
  }

  ofKind(kind: Form["kind"]): Branch | undefined {
    return this.all.find(({ form }) => form.kind === kind);
  }

  /** Returns the branch of a value other than the union's null. Throws a Fault if it has none. */
  ofValue(value: unknown): Branch {
    return (
      this.optional ?? this.byLabel.get(this.shape.style.labelOf(value)) ?? reject(describeShape(this.shape), value)
    );
  }

  /** Whether a string, or a number with this text, is read back into the branch without a tag. */
  isBareScalar(branch: Branch, text: string, isString: boolean): boolean {
    const candidates = isString ? this.strings : this.numbers(text);
    const found =
      candidates.length === 1 ? candidates[0] : candidates.find(({ convert }) => convert(text) !== undefined);
    return found?.branch === branch;
  }

  /** Whether a plain string or number is read back into the branch without a tag, both as JSON text and once parsed. */
  isBarePlain(branch: Branch, plain: string | number): boolean {
    if (!this.isBareScalar(branch, String(plain), typeof plain === "string")) return false;
    return this.candidatesFor(plain).length === 1 || this.ofParsed(plain) === branch;
  }

  /** Whether an object with these keys is read back into the branch without a tag. */
  isBareObject(branch: Branch, keys: readonly string[]): boolean {
    const found = this.isTag(keys) ? [] : this.ofKeys(keys);
    return found.length === 1 && found[0] === branch;
  }

  /** Whether a record with all its fields is read back into the branch without a tag. */
  isBareRecord(branch: Branch): boolean {
    let isBare = this.bareRecords.get(branch);
    isBare ??= this.isBareObject(branch, [...(branch.form as RecordForm).indexes.keys()]);
    this.bareRecords.set(branch, isBare);
    return isBare;
  }

  /**
   * Whether an object with these keys is a tag around a value. `["null", T]` needs no tag, so there T is tried first.
   */
  isTag(keys: readonly string[]): boolean {
    if (keys.length !== 1 || !this.byName.has(keys[0]!)) return false;
    return !this.objects.some((branch) => branch.tag === undefined && takesKey(branch, keys[0]!));
  }

  /**
   * Finds the branches for an object's keys: the records with exactly these fields, or else those whose other fields
   * have defaults, or else the map.
   */
  ofKeys(keys: readonly string[]): Branch[] {
    const given = new Set(keys);
    const records = this.objects.filter((one) => one.form.kind === "record" && keys.every((key) => takesKey(one, key)));
    const fieldsOf = ({ form }: Branch): RecordForm["fields"] => (form as RecordForm).fields;
    const exact = records.filter((one) => fieldsOf(one).length === given.size);
    if (exact.length > 0) return exact;
    const enough = records.filter((one) =>
      fieldsOf(one).every(({ name, fallback }) => fallback !== undefined || given.has(name)),
    );
    if (enough.length > 0) return enough;
    const map = this.ofKind("map");
    return map ? [map] : records;
  }
}

export function takesKey({ form }: Branch, key: string): boolean {
  return form.kind === "record" ? form.indexes.has(key) : form.kind === "map";
}

export function inBranch(error: unknown, { tag }: Branch): unknown {
  return tag === undefined ? error : within(error, `<${tag}>`);
}

/** Returns a number of few digits that rounds to this float: 0.1, not 0.10000000149011612. */
export function shortFloat(float: number): number {
  if (Number.isInteger(float) && Math.abs(float) < 2 ** 24) return float;
  for (let digits = 6; digits < 10; digits++) {
    const short = Number(float.toPrecision(digits));
    if (Math.fround(short) === float) return short;
  }
  return float;
}
