// Decides which branch of a union a piece of plain JSON belongs to. Writers ask too, and add a tag if an untagged value
// would be read into another branch.
import { definitionUnder, isVariableDecimal } from "../codec/options.js";
import { describeShape, shapeOf, type UnionShape, unwrapped, wrapperOf } from "../codec/unions.js";
import { definitionOf } from "../schema/logical-type.js";
import { isNamed, type Schema, type UnionSchema } from "../schema/model.js";
import { tagsOf } from "../schema/tags.js";
import type { ValueOptions } from "../wire/codec.js";
import { reject, within } from "../wire/fault.js";
import type { Form, FromToken, RecordForm, ScalarForm } from "./form.js";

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
