import { idOf, unsharedMembers } from "../../schema/identity.js";
import { matchBranch } from "../../schema/match.js";
import { isNamed, type NamedSchema, namedTypesOf, type Schema, tagsOf } from "../../schema/model.js";
import { type Plan, type RecordPlan, Resolver } from "../../schema/plan.js";
import type { ValueOptions } from "../../wire/codec.js";
import { RULE_TABLE } from "../rules/table.js";
import type { Check, CheckInputs, Issue, PairChecks } from "./issue.js";
import type { PairSet } from "./pair-set.js";
import { branchesOf, type Place, sideOf, type Slot } from "./place.js";
import { pairRecords } from "./record-pair.js";
import { replacedBranches } from "./renames.js";

function checksOn<On extends keyof CheckInputs>(on: On): { rule: string; check: Check<On> }[] {
  return Object.entries<PairChecks>(RULE_TABLE).flatMap(([rule, checks]) => {
    const check: Check<On> | undefined = checks[on];
    return check ? [{ rule, check }] : [];
  });
}

const CHECKS: { readonly [On in keyof CheckInputs]: readonly { rule: string; check: Check<On> }[] } = {
  scalar: checksOn("scalar"),
  enum: checksOn("enum"),
  record: checksOn("record"),
  values: checksOn("values"),
  mismatch: checksOn("mismatch"),
  branch: checksOn("branch"),
};

/** Returns the index of the reader's branch that a writer's branch resolves to, if there is one. */
function matchOf(plan: Plan): number | undefined {
  if (plan.kind === "branch") return plan.index;
  return plan.kind === "fail" && plan.reason !== "size" && plan.reason !== "decimal" ? undefined : 0;
}

/** Lists the branches to check. One that is identical in both unions resolves to itself, and is left out. */
function branchesToCheck(schema: Schema, other: Schema): number[] {
  if (schema.type !== "union") return [0];
  return other.type === "union" ? unsharedMembers(schema, other) : [...schema.branches.keys()];
}

const namesIn = (root: Schema): Set<string> => new Set(namedTypesOf(root).map((type) => type.name));

/**
 * Runs the rules on each part of one pair's plan. It goes breadth first, so a type is reported at its shortest path.
 */
class Walk {
  private readonly resolver = new Resolver();
  private readonly issues: Issue[] = [];
  private readonly visited = new Set<Plan>();
  private readonly renamed = new Set<Plan>();
  private readonly records: { plan: RecordPlan; place: Place }[] = [];
  /** The places that hold an issue, or a type that is reported elsewhere. Their records must not be cached as clean. */
  private readonly unclean = new Set<Place>();
  private readonly reader: Schema;
  private readonly writer: Schema;
  private readonly cleanPairs: PairSet<number, number>;
  private readonly options: ValueOptions | undefined;
  private names: Record<"reader" | "writer", Set<string>> | undefined;

  constructor(reader: Schema, writer: Schema, cleanPairs: PairSet<number, number>, options: ValueOptions | undefined) {
    this.reader = reader;
    this.writer = writer;
    this.cleanPairs = cleanPairs;
    this.options = options;
  }

  run(): Issue[] {
    this.slot(undefined, undefined, this.reader, undefined, this.writer);
    // The list grows as it is walked.
    for (const { plan, place } of this.records) {
      const pair = pairRecords(plan.reader, plan.writer);
      this.apply("record", pair, place);
      if (this.options && pair.absent.length > 0) this.apply("values", { pair, options: this.options }, place);
      for (const { reader, writer } of pair.changed) this.slot(place, reader, reader.type, writer, writer.type);
    }
    for (const { plan, place } of this.records) {
      if (!this.unclean.has(place)) this.cleanPairs.add(idOf(plan.reader), idOf(plan.writer));
    }
    return this.issues;
  }

  private slot(parent: Place | undefined, readerSlot: Slot, reader: Schema, writerSlot: Slot, writer: Schema): void {
    const placeOf = (read: number | undefined, written: number): Place => ({
      parent,
      reader: sideOf(readerSlot, reader, read),
      writer: sideOf(writerSlot, writer, written),
    });
    const branches = branchesOf(writer);
    const used = new Set<number>();
    const unmatched: number[] = [];
    for (const index of branchesToCheck(writer, reader)) {
      const clean = this.cleanBranch(reader, writer, index);
      if (clean !== undefined) {
        used.add(clean);
        continue;
      }
      const plan = this.resolver.resolve(reader, branches[index]!);
      const match = matchOf(plan);
      if (match === undefined) {
        unmatched.push(index);
        continue;
      }
      used.add(match);
      const place = placeOf(match, index);
      if (reader.type === "union" && writer.type === "union") {
        this.apply("branch", { reader: tagsOf(reader)[match], writer: tagsOf(writer)[index] }, place);
      }
      this.type(plan.kind === "branch" ? plan.plan : plan, place);
    }
    if (unmatched.length === 0) return;
    const unused = branchesToCheck(reader, writer).filter((index) => !used.has(index));
    const replaced = replacedBranches(reader, writer, unused, unmatched);
    for (const index of unmatched) this.unmatched(placeOf(replaced.get(index), index));
  }

  /**
   * Returns the reader's branch for one of the writer's, if both are records with the same tag and are known to be
   * clean.
   */
  private cleanBranch(reader: Schema, writer: Schema, index: number): number | undefined {
    if (reader.type !== "union" || writer.type !== "union") return undefined;
    const written = writer.branches[index]!;
    const match = written.type === "record" ? matchBranch(reader, written) : undefined;
    if (match === undefined || tagsOf(reader)[match] !== tagsOf(writer)[index]) return undefined;
    return this.cleanPairs.has(idOf(reader.branches[match] as NamedSchema), idOf(written as NamedSchema))
      ? match
      : undefined;
  }

  private unmatched(place: Place): void {
    const reader = place.reader.type;
    const writer = place.writer.type;
    if (place.reader.branch === undefined || reader.type !== writer.type || !isNamed(reader) || !isNamed(writer)) {
      this.apply("mismatch", { reason: place.reader.branch === undefined ? "branch" : "type" }, place);
      return;
    }
    const content = this.resolver.resolveContent(reader, writer);
    this.names ??= { reader: namesIn(this.reader), writer: namesIn(this.writer) };
    const isRename = !this.names.reader.has(writer.name) && !this.names.writer.has(reader.name);
    const rename = this.renamed.has(content) ? "repeated" : "first";
    this.renamed.add(content);
    this.apply("mismatch", isRename ? { reason: "name", rename } : { reason: "name" }, place);
    this.type(content, place);
  }

  private type(plan: Plan, place: Place): void {
    if (isNamed(plan.reader) && !this.enter(plan, place)) return;
    switch (plan.kind) {
      case "record":
        this.records.push({ plan, place });
        break;
      case "array":
      case "map":
        this.slot(place, plan.reader, plan.items.reader, plan.writer, plan.items.writer);
        break;
      case "scalar":
        this.apply("scalar", plan, place);
        break;
      case "enum":
        this.apply("enum", plan, place);
        break;
      case "fail":
        this.apply("mismatch", { reason: plan.reason }, place);
        break;
      case "union":
      case "branch":
        throw new Error("A union cannot hold a union.");
    }
  }

  /** Whether a pair of named types still has to be checked. */
  private enter(plan: Plan, place: Place): boolean {
    const reader = idOf(plan.reader as NamedSchema);
    const writer = idOf(plan.writer as NamedSchema);
    if (reader === writer || this.cleanPairs.has(reader, writer)) return false;
    if (this.visited.has(plan)) {
      this.markUnclean(place);
      return false;
    }
    this.visited.add(plan);
    return true;
  }

  private apply<On extends keyof CheckInputs>(on: On, input: CheckInputs[On], place: Place): void {
    for (const { rule, check } of CHECKS[on]) {
      check(input, place, (violation) => {
        this.issues.push({ rule, place, violation });
        this.markUnclean(place);
      });
    }
  }

  private markUnclean(place: Place): void {
    for (let at: Place | undefined = place; at && !this.unclean.has(at); at = at.parent) this.unclean.add(at);
  }
}

/** `cleanPairs` holds the ids of the pairs of records that are known to have no issue. The walk adds to it. */
export function findIssues(
  reader: Schema,
  writer: Schema,
  cleanPairs: PairSet<number, number>,
  options?: ValueOptions,
): Issue[] {
  return new Walk(reader, writer, cleanPairs, options).run();
}
