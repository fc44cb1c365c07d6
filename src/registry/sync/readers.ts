// Holds a protocol's version to the readers that a registry knows.
import { amend, type Finding, type Severity } from "../../compat/finding.js";
import { groupBy } from "../../schema/groups.js";
import { isNamed, type Schema } from "../../schema/model.js";
import { inVersion } from "../../tree/check/tree-rules.js";
import { shellWord } from "../../tree/gate/findings.js";
import { validVersions } from "../../tree/lookup.js";
import type { Protocol, Tree, Version } from "../../tree/model.js";
import { mapFewAtOnce } from "../client/few-at-once.js";
import { type RegistryClient, RegistryError } from "../client/index.js";
import { type KnownReader, readershipOf, type Refusal } from "../client/readers.js";
import { ParsedBuild } from "../core/readers/verdict.js";
import { describeLoss, describeReaders, describeRefusal, type Named } from "../core/readers/wording.js";
import { quoted } from "./model.js";
import { namedSubjectsOf, subjectsOf } from "./subjects.js";

/** What a registry says of one protocol's readers. */
export interface Audience {
  readonly subjects: readonly string[];
  readonly readers: readonly KnownReader[];
  /** They read its type under a subject that the project does not give it. */
  readonly others: readonly KnownReader[];
  readonly refused: readonly Refusal[];
  /** Set where the registry did not say, for some subject or for all. */
  readonly failure: RegistryError | undefined;
}

export interface Change {
  readonly version: Version & { readonly schema: Schema };
  /** What was written before it. */
  readonly previous: Schema | undefined;
  /** Whether code is to write it only later, starts to, or did so before. */
  readonly writing: "later" | "starts" | "already";
}

/** Why a registry's readers are unknown, as a sentence. */
export function whyUnknown({ url }: RegistryClient, error: RegistryError): string {
  const lacksRoute = !error.retryable && ![401, 403].includes(error.status ?? 0) && (error.code ?? 0) < 1000;
  if (!lacksRoute) return error.message.replace(/\.?$/, ".");
  return `${url} does not answer for them, as only an up-to-date \`avrolve serve\` does.`;
}

export function typesOf({ versions }: Protocol): string[] {
  return [...new Set(validVersions(versions).flatMap(({ schema }) => (isNamed(schema) ? schema.fullName : [])))];
}

const keyOf = ({ subject, service, user }: Refusal | KnownReader): string => JSON.stringify([subject, service, user]);
const distinct = <T extends Refusal | KnownReader>(all: readonly T[]): T[] => [
  ...new Map(all.map((one) => [keyOf(one), one])).values(),
];

/** Asks for each subject alone, since credentials may reach no further. A failure is part of the answer. */
export async function audiencesOf(
  client: RegistryClient,
  tree: Tree,
  protocols: readonly Protocol[],
): Promise<Map<string, Audience>> {
  let general: RegistryError | undefined;
  const audiences = await mapFewAtOnce(protocols, async (protocol) => {
    // The default subject changes with the type's name.
    const later = protocol.versions.filter(({ version }) => version >= protocol.current);
    const subjects = [...new Set(later.flatMap(({ version }) => subjectsOf(tree, { ...protocol, current: version })))];
    const answers = [];
    let failure: RegistryError | undefined;
    for (const subject of subjects) {
      try {
        if (general) throw general;
        answers.push(await readershipOf(client, subject, typesOf(protocol)));
      } catch (error) {
        if (!(error instanceof RegistryError)) throw error;
        failure = error;
        if (error.status !== 403 && (error.code ?? 0) < 1000) general = error;
      }
    }
    const own = distinct(answers.flatMap(({ readers }) => readers));
    const known = new Set(own.map(keyOf));
    const elsewhere = distinct(answers.flatMap((answer) => answer.elsewhere)).filter((one) => !known.has(keyOf(one)));
    // A project that names no subjects may still write to a topic's, so there the type's name is the only lead.
    const [readers, others] = namedSubjectsOf(tree, protocol) ? [own, elsewhere] : [[...own, ...elsewhere], []];
    const refused = distinct(answers.flatMap((answer) => answer.refused));
    return [protocol.name, { subjects, readers, others, refused, failure }] as const;
  });
  return new Map(audiences);
}

interface Judged extends Named {
  readonly subject: string;
  readonly build: ParsedBuild;
  readonly standing: "counts" | "ignored" | "other";
}

function adviceOn(protocol: Protocol, { writing }: Change, { service, subject, standing }: Judged): string {
  if (standing === "ignored") return "Its reads of such data will fail until it is replaced.";
  if (standing === "other")
    return `If ${protocol.name} is written there too, add ${quoted(subject)} to its "subjects".`;
  const deploy = "Deploy a build that reads it to each of them";
  if (writing !== "starts") return `${deploy}${writing === "later" ? ", before you promote it" : ""}.`;
  const word = shellWord(service);
  return `${deploy} first. If a service is gone for good: avrolve readers --forget ${word}. To let its reads fail, pass --ignore-reader ${word}`;
}

/** Before the config's severities and waivers. `ignored` are the services that are to refuse nothing. */
export function readerFindings(
  tree: Tree,
  protocol: Protocol,
  audience: Pick<Audience, "readers" | "others" | "refused">,
  change: Change,
  ignored: readonly string[],
): Finding[] {
  const { version, previous, writing } = change;
  const name = protocol.inPlace ? `the new ${protocol.source!.shortName}` : `${protocol.name} v${version.version}`;
  const owner = { protocol: protocol.name, ...(!protocol.inPlace && { version: version.version }) };
  const judged = [...audience.readers, ...audience.others].flatMap((reader) => {
    const { service, subject, user } = reader;
    const standing = audience.others.includes(reader) ? "other" : ignored.includes(service) ? "ignored" : "counts";
    return reader.builds.map(({ schemas, ...presence }): Judged => {
      return { ...presence, service, subject, user, standing, build: new ParsedBuild(schemas) };
    });
  });

  const breaks = judged.flatMap((reader) =>
    reader.build.breaks(version.schema, name).map((cause) => ({ reader, cause })),
  );
  const alike = groupBy(breaks, ({ reader, cause }) =>
    [reader.subject, reader.standing, cause.path, cause.message].join("\n"),
  );
  const ofBreaks = [...alike.values()].map((same) => {
    const { reader, cause } = same[0]!;
    const refuses = writing === "starts" && reader.standing === "counts";
    const severity: Severity = refuses ? "error" : writing === "later" ? "note" : "warning";
    const who = describeReaders(same.map((one) => one.reader));
    return amend(cause, {
      rule: refuses ? "registry-reader-breaks" : "registry-reader-behind",
      severity,
      message: `In the subject ${quoted(reader.subject)}, ${name} cannot be read by ${who}. ${cause.message}`,
      fix: adviceOn(protocol, change, reader),
      ...owner,
    });
  });

  const losses = judged
    .filter(({ standing }) => standing !== "other")
    .flatMap((reader) =>
      (previous ? reader.build.lostFields(previous, version.schema) : []).map((field) => ({ reader, field })),
    );
  const ofLosses = [...groupBy(losses, ({ field }) => field.label).values()].map((same): Finding => {
    const { label, path, location } = same[0]!.field;
    const { file = inVersion(tree, version).file!, line, column } = location;
    const message = describeLoss(
      name,
      label,
      same.map(({ reader }) => reader),
    );
    const fix = "Make sure that they can do without it, or keep the field.";
    return { rule: "registry-field-in-use", severity: "warning", message, path, fix, file, line, column, ...owner };
  });

  const ofRefusals = audience.refused.map((refusal): Finding => ({
    rule: "registry-readers-unknown",
    severity: writing === "starts" && !ignored.includes(refusal.service ?? "") ? "error" : "warning",
    message: `Not every reader of ${protocol.name} is known. ${describeRefusal(refusal)}`,
    path: "",
    fix: "Make room for it to announce itself, or forget it with `avrolve readers --forget`.",
    ...inVersion(tree, version),
    ...owner,
  }));
  return [...ofBreaks, ...ofLosses, ...(writing === "later" ? [] : ofRefusals)];
}
