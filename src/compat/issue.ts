// What a rule reports about one pair of schemas. An issue becomes a finding only once it is known which of the two is
// the newer, and how many other pairs show the same cause.
import type { Location } from "../schema/error.js";
import { type Json, member } from "../schema/json.js";
import { isNamed } from "../schema/model.js";
import type { EnumPlan, FailPlan, ScalarPlan } from "../schema/plan.js";
import type { ValueOptions } from "../wire/codec.js";
import { type End, type Place, type Side, useOf } from "./place.js";
import type { RecordPair } from "./record-pair.js";

/** What to edit in one of the two schemas. In a history, issues with the same node and detail are one cause. */
export interface Site {
  readonly node: Json;
  /** Tells causes at one node apart, such as two fields that a record lacks. */
  readonly detail?: string;
  /** The node's attribute to point at. */
  readonly attribute?: string;
  /** Where this site rests on a guess at a rename, the one without it. Pairs may guess differently about one cause. */
  readonly unguessed?: Site;
}

/** How a message speaks of the pair. */
export interface Voice {
  /** "the reader", or a version such as "v3". */
  readonly reader: string;
  readonly writer: string;
  /** The side that a fix may change: in a history, the newer version. */
  readonly editable: Side;
  /** Whether the cause also shows with the roles swapped. The reader is then the editable side. */
  readonly bothWays: boolean;
  /** The slot, such as `Lid.colour`. */
  readonly slot: string;
}

export interface Wording {
  readonly message: string;
  readonly fix: string;
}

export interface Observation {
  readonly reader: Site;
  readonly writer: Site;
  /** Whether it is about a named type, wherever that is used, or about one slot. */
  readonly about: "type" | "slot";
  /** Which part of that, under each name that it may have gone by in the version before. */
  readonly subjects: readonly string[];
  /** The field that it is about, as each side names it. */
  readonly field?: Readonly<Record<Side, string>>;
  /** The writer's symbol that shows it. */
  readonly symbol?: string;
  /** Set where an earlier slot of this pair showed the same cause. */
  readonly repeated?: boolean;
  readonly explain: (voice: Voice) => Wording;
}

export interface Issue {
  readonly rule: string;
  readonly place: Place;
  readonly observation: Observation;
}

/** A failure of the plan, with its true cause: a branch that was renamed or retyped is not merely missing. */
export interface Mismatch {
  readonly reason: FailPlan["reason"];
  /** Set where neither schema has the other's name, so that every use of the type shows the same cause. */
  readonly rename?: "first" | "repeated";
}

/** What a rule can look at. Named types come once, and parts that are the same on both sides not at all. */
export interface Subjects {
  readonly scalar: ScalarPlan;
  readonly enum: EnumPlan;
  readonly record: RecordPair;
  /** A pair with absent fields, for code that has these value options. Avro's own verdict has none, and leaves this out. */
  readonly values: { readonly pair: RecordPair; readonly options: ValueOptions };
  readonly mismatch: Mismatch;
  /** A branch of a writer's union that goes into a branch of a reader's, with the tag of each. */
  readonly branch: Readonly<Record<Side, string | undefined>>;
}

export type Report = (observation: Observation) => void;
export type Check<On extends keyof Subjects> = (subject: Subjects[On], place: Place, report: Report) => void;
export type PairChecks = { readonly [On in keyof Subjects]?: Check<On> };

type Target = Pick<Observation, "reader" | "writer" | "about">;

/** The types at a place: a named one where it is defined, another where it is used. */
export function typesAt(place: Place, attribute: string): Target {
  const site = (end: End): Site => ({
    node: isNamed(end.type) ? end.type.json : useOf(end),
    attribute,
    detail: attribute,
  });
  return {
    reader: site(place.reader),
    writer: site(place.writer),
    about: isNamed(place.reader.type) ? "type" : "slot",
  };
}

export function usesAt({ reader, writer }: Place): Target {
  return { reader: { node: useOf(reader) }, writer: { node: useOf(writer) }, about: "slot" };
}

export function locationOf({ node, attribute }: Site): Location {
  return ((attribute === undefined ? undefined : member(node, attribute)) ?? node).location;
}

/** The side that a fix changes and the side that it is held to, by name. */
export function rolesOf({ reader, writer, editable }: Voice): { own: string; other: string; otherSide: Side } {
  return editable === "reader"
    ? { own: reader, other: writer, otherSide: "writer" }
    : { own: writer, other: reader, otherSide: "reader" };
}
