// Compares the sources with the base in all but compatibility: which faults are old, which edits went unchecked, and
// which types are gone.
import type { Finding } from "../../compat/finding.js";
import { countsOf } from "../../schema/groups.js";
import { startOf, treeFinding } from "../check/tree-rules.js";
import { isRetired } from "../config/config.js";
import type { Protocol } from "../model.js";
import { comparableWith, type Entry } from "../sources/entries.js";
import type { Past, TreeWithSources } from "../sources/past.js";
import { comparableText, gateFinding } from "./findings.js";

/**
 * Marks as inherited the invalid schemas that the base had too. Edits move lines, so findings are matched by file and
 * message.
 */
export function withOldProblems({ findings, display, sources }: TreeWithSources, past: Past): Finding[] {
  const [present, wasThere] = [sources, past].map(({ files }) => new Set(files.files.map(({ path }) => display(path))));
  const keyOf = ({ file, message }: Finding): string => {
    const isMoved = present!.has(file!) !== wasThere!.has(file!);
    return `${isMoved ? "" : file!}\0${message.replace(/\S+:\d+:\d+|line \d+/g, "")}`;
  };
  const old = countsOf(past.findings.map(keyOf));
  const own = new Set(sources.findings);
  return findings.map((finding) => {
    const count = own.has(finding) ? (old.get(keyOf(finding)) ?? 0) : 0;
    if (count === 0) return finding;
    old.set(keyOf(finding), count - 1);
    return { ...finding, inherited: true };
  });
}

/**
 * An inherited fault does not fail the check. This reports where it makes another type invalid, and where it keeps an
 * edit from being compared.
 */
export function uncompared({ display, sources, findings }: TreeWithSources, past: Past, ref: string): Finding[] {
  // These are errors, and may be the cause of all the rest.
  if (findings.some(({ rule, inherited }) => rule === "invalid-schema" && !inherited)) return [];
  const invalid = sources.entries.filter(({ schema }) => !schema);
  const newlyInvalid = invalid.filter((entry) => past.before(entry)?.schema);
  const unchecked = invalid.filter(
    (entry) => !newlyInvalid.includes(entry) && !(entry.partial && comparableWith(entry, past.before(entry))),
  );
  const unreadable = sources.checked.filter(({ problems }) => problems.length > 0);
  const edited = [
    ...new Set([...unchecked.map(({ type }) => type.path), ...unreadable.map(({ path }) => path)]),
  ].filter((path) => past.isEdited(path));
  const today = new Set(unreadable.map(({ bytes }) => comparableText(bytes)));
  const replaced = past.files.files.filter(
    ({ path, bytes, problems }) =>
      problems.length > 0 &&
      sources.selection.includes(path) &&
      !today.has(comparableText(bytes)) &&
      !edited.includes(path),
  );
  return [
    ...replaced.map(({ path, problems }) =>
      gateFinding("schema-not-compared", {
        message: `${display(path)} cannot be read at ${ref}, so nothing is compared with what it holds there. ${problems[0]!.message}`,
        fix: `If data was written with it all the same, review the change. To have it checked, first merge a branch that only mends the file.`,
        ...(sources.files.has(path) ? startOf(display(path)) : { file: display(path) }),
      }),
    ),
    ...newlyInvalid.map(({ type, shortName }) =>
      treeFinding("invalid-schema", {
        message: `${shortName} is valid at ${ref}, and now uses a type that is not.`,
        fix: "Mend that type first; --inherited lists what is wrong.",
        ...type.json.location,
        file: display(type.path),
        protocol: shortName,
      }),
    ),
    ...edited.map((path) =>
      gateFinding("schema-not-compared", {
        message: `${display(path)} has changed, and cannot be compared with ${ref} as long as it is invalid.`,
        fix: "Mend it; --inherited lists what is wrong.",
        ...startOf(display(path)),
      }),
    ),
  ];
}

/**
 * Reports the types that the branch has mended, and that cannot be compared because no earlier commit has them in a
 * valid form.
 */
export function withoutPast(compared: readonly Protocol[], past: Past, ref: string): Finding[] {
  return compared.flatMap(({ source, versions, level, unknownPaths }) => {
    if (!source?.schema || (versions.length > 1 && !unknownPaths?.length) || level === "NONE" || !past.before(source))
      return [];
    const { location } = source.type.json;
    return gateFinding("schema-not-compared", {
      message: unknownPaths
        ? `${source.shortName} lacks types at ${ref}, so these of its fields are not compared: ${unknownPaths.join(", ")}.`
        : `${source.shortName} is invalid at ${ref} and before, so it is compared with nothing.`,
      fix: "If data was written with it all the same, review the change.",
      ...location,
      file: location.file!,
      protocol: source.shortName,
    });
  });
}

export function removals(
  { config, display, source, sources, protocols }: TreeWithSources,
  removed: readonly Entry[],
  ref: string,
): Finding[] {
  return removed
    .filter(({ shortName }) => !isRetired(config, shortName))
    .map(({ type, shortName, isMessage }) => {
      const [file, name] = [display(type.path), type.fullName || shortName];
      const isThere = source.read(type.path) !== undefined;
      const change =
        isThere && !sources.selection.includes(type.path) ? "is no longer among the sources" : "is removed here";
      const loss = isMessage ? ", so nothing guards the data that was written with it" : "";
      const folder = protocols.find((one) => one.name === shortName && !one.source)?.folder;
      const deletion = folder === undefined ? "" : `delete ${display(folder)} and `;
      return gateFinding("type-removed", {
        message: `${name} is in ${file} at ${ref}, and ${change}${loss}.`,
        fix: `If it was renamed, give the new type the alias ${JSON.stringify(name)}. If nothing reads it any more, ${deletion}say so in the config: \`"retired": { ${JSON.stringify(shortName)}: "<the reason>" }\`.`,
        ...(isThere ? startOf(file) : { file }),
        protocol: shortName,
      });
    });
}
