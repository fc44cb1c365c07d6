// Checks a protocol's version against the readers that a registry knows.
import { amend, type Finding, type Severity } from "../../../compat/finding.js";
import { groupBy } from "../../../schema/groups.js";
import { isNamed, type Schema } from "../../../schema/model.js";
import { inVersion } from "../../../tree/check/tree-rules.js";
import { shellWord } from "../../../tree/gate/findings.js";
import { validVersions } from "../../../tree/lookup.js";
import type { Protocol, Tree, Version } from "../../../tree/model.js";
import { mapConcurrently } from "../../client/concurrency.js";
import { type RegistryClient, RegistryError } from "../../client/index.js";
import { type KnownReader, readershipOf, type Refusal } from "../../client/readers.js";
import { ParsedBuild } from "../../core/readers/parsed-build.js";
import { describeLoss, describeReaders, describeRefusal, type Named } from "../../core/readers/wording.js";
import { quoted } from "../model.js";
import { namedSubjectsOf, subjectsOf } from "../subjects.js";

/** What a registry says of one protocol's readers. */
export interface ProtocolReaders {
  readonly subjects: readonly string[];
  readonly readers: readonly KnownReader[];
  /** The readers of the protocol's type under subjects that the project does not list for it. */
  readonly others: readonly KnownReader[];
  readonly refused: readonly Refusal[];
  /** This is set if the registry did not list the readers of some subject. */
  readonly failure: RegistryError | undefined;
}

export interface Change {
  readonly version: Version & { readonly schema: Schema };
  /** The schema that was written before this version. */
  readonly previous: Schema | undefined;
  /** Whether code will write the version later, starts to write it now, or already wrote it. */
  readonly writing: "later" | "starts" | "already";
}

/** Says in a sentence why a registry's readers are unknown. */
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

/**
 * Fetches each protocol's readers. It asks for one subject at a time, since credentials may allow no more. A failure is
 * part of the result.
 */
export async function readersByProtocol(
  client: RegistryClient,
  tree: Tree,
  protocols: readonly Protocol[],
): Promise<Map<string, ProtocolReaders>> {
  let registryFailure: RegistryError | undefined;
  const audiences = await mapConcurrently(protocols, async (protocol) => {
    // The default subject changes with the type's name.
    const later = protocol.versions.filter(({ version }) => version >= protocol.current);
    const subjects = [...new Set(later.flatMap(({ version }) => subjectsOf(tree, { ...protocol, current: version })))];
    const answers = [];
    let failure: RegistryError | undefined;
    for (const subject of subjects) {
      try {
        if (registryFailure) throw registryFailure;
        answers.push(await readershipOf(client, subject, typesOf(protocol)));
      } catch (error) {
        if (!(error instanceof RegistryError)) throw error;
        failure = error;
        if (error.status !== 403 && (error.code ?? 0) < 1000) registryFailure = error;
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

interface CheckedBuild extends Named {
  readonly subject: string;
  readonly build: ParsedBuild;
  readonly role: "blocking" | "ignored" | "other";
}

function adviceOn(protocol: Protocol, { writing }: Change, { service, subject, role }: CheckedBuild): string {
  if (role === "ignored") return "Its reads of such data will fail until it is replaced.";
  if (role === "other") return `If ${protocol.name} is written there too, add ${quoted(subject)} to its "subjects".`;
  const deploy = "Deploy a build that reads it to each of them";
  if (writing !== "starts") return `${deploy}${writing === "later" ? ", before you promote it" : ""}.`;
  const word = shellWord(service);
  return `${deploy} first. If a service is gone for good: avrolve readers --forget ${word}. To let its reads fail, pass --ignore-reader ${word}`;
}

/** Gives the findings before the config's severities and waivers apply. The `ignored` services cause no errors. */
export function readerFindings(
  tree: Tree,
  protocol: Protocol,
  audience: Pick<ProtocolReaders, "readers" | "others" | "refused">,
  change: Change,
  ignored: readonly string[],
): Finding[] {
  const { version, previous, writing } = change;
  const name = protocol.inPlace ? `the new ${protocol.source!.shortName}` : `${protocol.name} v${version.version}`;
  const owner = { protocol: protocol.name, ...(!protocol.inPlace && { version: version.version }) };
  const builds = [...audience.readers, ...audience.others].flatMap((reader) => {
    const { service, subject, user } = reader;
    const role = audience.others.includes(reader) ? "other" : ignored.includes(service) ? "ignored" : "blocking";
    return reader.builds.map(({ schemas, ...presence }): CheckedBuild => {
      return { ...presence, service, subject, user, role, build: new ParsedBuild(schemas) };
    });
  });

  const breaks = builds.flatMap((reader) =>
    reader.build.breaks(version.schema, name).map((cause) => ({ reader, cause })),
  );
  const alike = groupBy(breaks, ({ reader, cause }) =>
    [reader.subject, reader.role, cause.path, cause.message].join("\n"),
  );
  const ofBreaks = [...alike.values()].map((same) => {
    const { reader, cause } = same[0]!;
    const refuses = writing === "starts" && reader.role === "blocking";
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

  const losses = builds
    .filter(({ role }) => role !== "other")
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
