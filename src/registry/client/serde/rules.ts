// Confluent's clients execute the data contract rules of a schema, such as encrypting a field or migrating a value.
// avrolve executes none, so it refuses a write or a read that one of those clients would pass through a rule.
import { meaningDigest } from "../../../schema/meaning.js";
import type { Schema } from "../../../schema/model.js";
import type { Rule, RuleSet, SubjectVersion } from "../answers.js";
import type { RegistryClient } from "../client.js";
import { mapConcurrently } from "../concurrency.js";
import { joinSubject, splitSubject } from "../context.js";
import { ifOffered, RegistryError } from "../error.js";
import type { FoundSchema } from "../find.js";
import { meaningOf } from "../subject.js";

export interface RuleOptions {
  /**
   * Whether to skip a schema's data contract rules, which avrolve cannot execute. Values are then neither encrypted,
   * decrypted, checked nor migrated. Default: false, which refuses any write or read that a rule applies to.
   */
  readonly ignoreRules?: boolean | undefined;
}

type Mode = "WRITE" | "READ" | "UPGRADE" | "DOWNGRADE";

/** Gives the first rule that a client of Confluent's would execute in this mode. */
function executedRule(mode: Mode, ruleSet: RuleSet | undefined, rules: readonly Rule[] = []): Rule | undefined {
  if (!["ALL", "CLIENT"].includes(ruleSet?.enableAt ?? "ALL")) return undefined;
  const bothWays = mode === "WRITE" || mode === "READ" ? "WRITEREAD" : "UPDOWN";
  return rules.find((rule) => !rule.disabled && [mode, bothWays].includes(rule.mode ?? bothWays));
}

function describeRule({ name = "", type = "" }: Rule): string {
  return `the rule ${JSON.stringify(name)} of type ${JSON.stringify(type)}, which avrolve does not carry out`;
}

/** Describes the first of a schema's own rules that stands in the way of writing or reading its values. */
export function ruleFor(side: "WRITE" | "READ", ruleSet: RuleSet | undefined): string | undefined {
  if (ruleSet?.enableAt === "NONE") return undefined;
  const rules = [...(ruleSet?.domainRules ?? []), ...(ruleSet?.encodingRules ?? [])].filter((one) => !one.disabled);
  // These count even if a gateway is to execute them, and an encrypted value is of no use whatever the rule's mode.
  const affectsValues = ({ kind, mode, type = "" }: Rule): boolean =>
    side === "WRITE" ? mode !== "READ" : type.startsWith("ENCRYPT") || (kind !== "CONDITION" && mode !== "WRITE");
  const rule = rules.find(affectsValues) ?? executedRule(side, ruleSet, rules);
  return rule && describeRule(rule);
}

function refusal(side: "WRITE" | "READ", schemaName: string, rule: string): RegistryError {
  const [verb, otherwise] =
    side === "WRITE"
      ? ["Write", "write them unencrypted and unchecked"]
      : ["Read", "take them as they are, not decrypted, checked or migrated"];
  return new RegistryError(
    `${schemaName} has ${rule}. ${verb} its values with a client of Confluent's, or give ignoreRules: true to ${otherwise}.`,
  );
}

/** Throws if the schema has a rule of its own for this side. */
export function refuseRules(side: "WRITE" | "READ", schemaName: string, ruleSet: RuleSet | undefined): void {
  const rule = ruleFor(side, ruleSet);
  if (rule !== undefined) throw refusal(side, schemaName, rule);
}

/** Gives all versions of a subject in order, soft-deleted ones too. */
async function historyOf(client: RegistryClient, subject: string): Promise<SubjectVersion[]> {
  const listed = await ifOffered(client.ownVersions(subject));
  if (listed) return listed.sort((a, b) => a.version - b.version);
  // Credentials that are limited to some subjects may be refused the list of schemas.
  const numbers = (await ifOffered(client.versions(subject, { deleted: true }))) ?? [];
  return mapConcurrently(numbers, (number) => client.version(subject, number, { deleted: true }));
}

/** Gives the subjects that hold a schema. A guid is looked for in every context, unless the schema's own has it. */
async function subjectsHolding(client: RegistryClient, { id, context }: FoundSchema): Promise<string[]> {
  const ids = typeof id === "number" ? [{ context, id }] : ((await ifOffered(client.ids(id))) ?? []);
  const own = ids.filter((one) => one.context === context);
  const holders = await mapConcurrently(own.length > 0 ? own : ids, (one) =>
    ifOffered(client.holders(one.id, { subject: client.nameOf(joinSubject(one.context)), deleted: true })),
  );
  return [...new Set(holders.flatMap((list) => list ?? []).map(({ subject }) => client.nameOf(subject)))];
}

/** Gives the newest version that has one of these meanings. A live version is preferred to a soft-deleted one. */
async function versionMeaning(
  client: RegistryClient,
  history: readonly SubjectVersion[],
  meanings: readonly string[],
): Promise<SubjectVersion | undefined> {
  for (const version of history.toReversed().sort((a, b) => Number(a.deleted ?? 0) - Number(b.deleted ?? 0))) {
    if (meanings.includes((await meaningOf(client, version)) ?? "")) return version;
  }
  return undefined;
}

/**
 * Confluent's clients execute the migration rules of each version above the lower of the writer's and the reader's, up
 * to the higher. Then they execute the rules for reading of the reader's version.
 */
function refuseRulesBetween(url: string, history: readonly SubjectVersion[], writer: number, reader: number): void {
  const direction = writer < reader ? "UPGRADE" : "DOWNGRADE";
  for (const { subject, version, ruleSet } of history) {
    const isCrossed = version > Math.min(writer, reader) && version <= Math.max(writer, reader);
    const rule =
      (isCrossed ? executedRule(direction, ruleSet, ruleSet?.migrationRules) : undefined) ??
      (version === reader ? executedRule("READ", ruleSet, ruleSet?.domainRules) : undefined);
    if (!rule) continue;
    const name = `Version ${writer} of ${JSON.stringify(subject)} of ${url} is read as version ${reader}, and version ${version}`;
    throw refusal("READ", name, describeRule(rule));
  }
}

/**
 * Throws if a rule applies to reading the writer's values with the `readers` schemas. If `subject` does not hold the
 * writer's schema, the subjects that do are examined.
 */
export async function refuseReadRules(
  client: RegistryClient,
  writer: FoundSchema,
  readers: readonly Schema[],
  subject = "",
): Promise<void> {
  const { id, context, schema, ruleSet } = writer;
  refuseRules("READ", `Schema ${id} of ${client.url}`, ruleSet);
  const meanings = readers.map(meaningDigest);
  if (meanings.includes(meaningDigest(schema))) return;

  const isWriter = (one: SubjectVersion): boolean => one.guid === id || (one.id === id && one.context === context);
  const named = splitSubject(subject).name === "" ? [] : await historyOf(client, subject);
  const histories = named.some(isWriter)
    ? [named]
    : await mapConcurrently(await subjectsHolding(client, writer), (holder) => historyOf(client, holder));
  if (!histories.flat().some((one) => one.ruleSet)) return;

  const matches = await mapConcurrently(histories, (history) => versionMeaning(client, history, meanings));
  const isRegistered = matches.some(Boolean);
  for (const [index, history] of histories.entries()) {
    const from = history.findLast(isWriter);
    // A reader that is not registered yet stands in for the latest version, as with Confluent's use.latest.version.
    const to = isRegistered ? matches[index] : history.findLast(({ deleted }) => !deleted);
    if (from && to) refuseRulesBetween(client.url, history, from.version, to.version);
  }
}
