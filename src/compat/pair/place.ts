import { describeType } from "../../schema/describe.js";
import { type Json, type JsonArray, member } from "../../schema/json.js";
import {
  type ArraySchema,
  branchSegment,
  type EnumSchema,
  type Field,
  isNamed,
  type MapSchema,
  type Schema,
} from "../../schema/model.js";

export type Side = "reader" | "writer";

/** A slot is the field, array or map that holds a type. The schema's root has no slot. */
export type Slot = Field | ArraySchema | MapSchema | undefined;

/** One schema's side of a `Place`. */
export interface PlaceSide {
  readonly slot: Slot;
  /** The slot's type, which may be a union. */
  readonly declared: Schema;
  /** An index into `branchesOf(declared)`. It is undefined if the reader has no branch for the writer's. */
  readonly branch: number | undefined;
  /** The type of that branch, or else the declared type. */
  readonly type: Schema;
}

/** A position in a pair of schemas: one branch of a writer's slot, and the reader's type that it resolves to. */
export interface Place {
  readonly parent: Place | undefined;
  readonly reader: PlaceSide;
  readonly writer: PlaceSide;
}

/** Returns a union's branches. Any other type counts as a union of one. */
export function branchesOf(schema: Schema): readonly Schema[] {
  return schema.type === "union" ? schema.branches : [schema];
}

/** Returns the name that tells a branch from the others of its union. */
export function branchName(schema: Schema): string {
  return isNamed(schema) ? schema.fullName : schema.type;
}

export function sideOf(slot: Slot, declared: Schema, branch: number | undefined): PlaceSide {
  const type = declared.type === "union" && branch !== undefined ? declared.branches[branch]! : declared;
  return { slot, declared, branch, type };
}

function isField(slot: Slot): slot is Field {
  return slot !== undefined && "order" in slot;
}

/** Returns the JSON node where a type is used, which for a named type need not be where it is defined. */
export function useOf({ slot, declared, branch }: PlaceSide): Json {
  if (declared.json.kind === "array" && branch !== undefined) return declared.json.items[branch]!;
  if (!slot) return declared.json;
  return member(slot.json, isField(slot) ? "type" : slot.type === "array" ? "items" : "values")!;
}

export function symbolNode(schema: EnumSchema, index: number): Json {
  return (member(schema.json, "symbols") as JsonArray).items[index]!;
}

/** Describes a type, with the kind of a named one: "the record Lid". */
export function describeKind(schema: Schema): string {
  return isNamed(schema) ? `the ${schema.type} ${describeType(schema)}` : describeType(schema);
}

function slotSegment(slot: Slot): string {
  if (!slot) return "";
  return isField(slot) ? `.${slot.name}` : slot.type === "array" ? "[]" : "{}";
}

/** Returns the path of a place by one side's names. `field` extends it to a field of the record there. */
export function pathOf(place: Place, side: Side, field?: string): string {
  let path = field === undefined ? "" : `.${field}`;
  for (let at: Place | undefined = place; at; at = at.parent) {
    const { declared, branch } = at[side].branch === undefined ? at.writer : at[side];
    path =
      slotSegment(at[side].slot) +
      (declared.type === "union" && branch !== undefined ? branchSegment(declared, branch) : "") +
      path;
  }
  return path.startsWith(".") ? path.slice(1) : path;
}

/** Returns the slot's name in a message, such as `Lid.colour` or `Crate.tags[]`. */
export function labelOf(place: Place, side: Side): string {
  let label = "";
  for (let at = place; at.parent; at = at.parent) {
    label = slotSegment(at[side].slot) + label;
    const { type } = at.parent[side];
    if (type.type === "record") return type.name + label;
  }
  return label === "" && isNamed(place[side].declared) ? describeType(place[side].declared) : `(root)${label}`;
}
