// An issue is what a rule reports about one pair of schemas. It becomes a finding only once it is known which of the
// two is newer, and how many other pairs show the same cause.
import type { Location } from "../../schema/error.js";
import { type Json, member } from "../../schema/json.js";
import { isNamed } from "../../schema/model.js";
import type { EnumPlan, FailPlan, ScalarPlan } from "../../schema/plan.js";
import type { ValueOptions } from "../../wire/codec.js";
import { type Place, type PlaceSide, type Side, useOf } from "./place.js";
import type { RecordPair } from "./record-pair.js";

/**
 * The JSON node to edit in one of the two schemas. In a history, issues with the same node and detail are one cause.
 */
export interface Site {
  readonly node: Json;
  /** Tells apart the causes at one node, such as two fields that a record lacks. */
  readonly detail?: string;
  /** The node's attribute to point at. */
  readonly attribute?: string;
  /**
   * If this site rests on a guessed rename, the site without the guess. Pairs may guess differently about one cause.
   */
  readonly withoutGuess?: Site;
}

/** How a message names the two schemas, and which of them its fix changes. */
export interface Perspective {
  /** The reader's name in a message: "the reader", or a version such as "v3". */
  readonly reader: string;
  readonly writer: string;
  /** The side that a fix may change. In a history it is the newer version. */
  readonly editable: Side;
  /** Whether the cause also shows with the roles swapped. The reader is then the editable side. */
  readonly bothWays: boolean;
  /** The slot's name in a message, such as `Lid.colour`. */
  readonly slot: string;
}

export interface Wording {
  readonly message: string;
  readonly fix: string;
}

export interface Violation {
  readonly reader: Site;
  readonly writer: Site;
  /** Whether the violation belongs to a named type, wherever that is used, or to one slot. */
  readonly scope: "type" | "slot";
  /** Identifies the cause within its scope, under each name that it may have had in the previous version. */
  readonly causeKeys: readonly string[];
  /** The name of the affected field on each side. */
  readonly field?: Readonly<Record<Side, string>>;
  /** The writer's symbol that a witness must hold. */
  readonly symbol?: string;
  /** This is set if an earlier slot of the pair showed the same cause. */
  readonly repeated?: boolean;
  readonly explain: (view: Perspective) => Wording;
}

export interface Issue {
  readonly rule: string;
  readonly place: Place;
  readonly violation: Violation;
}

/** A failure of the plan, with its true cause: a branch that was renamed or retyped is not reported as missing. */
export interface Mismatch {
  readonly reason: FailPlan["reason"];
  /** This is set if neither schema has the other's name for the type, so that every use of it shows the same cause. */
  readonly rename?: "first" | "repeated";
}

/**
 * The inputs that a rule can ask for. It sees each pair of named types once, and never sees parts that are identical.
 */
export interface CheckInputs {
  readonly scalar: ScalarPlan;
  readonly enum: EnumPlan;
  readonly record: RecordPair;
  /** A pair of records with absent fields, and the value options. A check without value options never supplies this. */
  readonly values: { readonly pair: RecordPair; readonly options: ValueOptions };
  readonly mismatch: Mismatch;
  /** The tags of a writer's union branch and of the reader's branch that it resolves to. */
  readonly branch: Readonly<Record<Side, string | undefined>>;
}

export type Report = (violation: Violation) => void;
export type Check<On extends keyof CheckInputs> = (subject: CheckInputs[On], place: Place, report: Report) => void;
export type PairChecks = { readonly [On in keyof CheckInputs]?: Check<On> };

type Target = Pick<Violation, "reader" | "writer" | "scope">;

/** Locates a violation at the two types: a named type where it is defined, and any other where it is used. */
export function typesAt(place: Place, attribute: string): Target {
  const site = (side: PlaceSide): Site => ({
    node: isNamed(side.type) ? side.type.json : useOf(side),
    attribute,
    detail: attribute,
  });
  return {
    reader: site(place.reader),
    writer: site(place.writer),
    scope: isNamed(place.reader.type) ? "type" : "slot",
  };
}

export function usesAt({ reader, writer }: Place): Target {
  return { reader: { node: useOf(reader) }, writer: { node: useOf(writer) }, scope: "slot" };
}

export function locationOf({ node, attribute }: Site): Location {
  return ((attribute === undefined ? undefined : member(node, attribute)) ?? node).location;
}

/** Names the side that a fix changes, `own`, and the side that it must agree with, `other`. */
export function rolesOf({ reader, writer, editable }: Perspective): { own: string; other: string; otherSide: Side } {
  return editable === "reader"
    ? { own: reader, other: writer, otherSide: "writer" }
    : { own: writer, other: reader, otherSide: "reader" };
}
