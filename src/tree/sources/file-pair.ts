// Pairs and compares the types of two schema files, for `avrolve diff`.
import { dirname } from "node:path";
import { type Change, diffSchemas } from "../../compat/diff.js";
import type { Finding } from "../../compat/finding.js";
import { PairChecker } from "../../compat/pair/checker.js";
import type { Source } from "../files/disk.js";
import { entriesIn, type Entry, invalidSchemas, Owners } from "./entries.js";
import { FileSet } from "./file-set.js";
import { predecessors } from "./predecessors.js";
import { patternAt, Selection } from "./selection.js";

export interface FilePair {
  /** The findings for the files that are invalid. */
  readonly findings: readonly Finding[];
  /** A type that only one file has lacks the other side. */
  readonly types: readonly { readonly before: Entry | undefined; readonly after: Entry | undefined }[];
}

/** Each file may take types from those beside it, but not from the other. */
function read(source: Source, display: (path: string) => string, path: string, other: string): [Entry[], Finding[]] {
  const folder = { ...patternAt(dirname(path), "."), isFlat: true };
  const entriesWith = (neighbours: readonly string[]): [Entry[], Finding[]] => {
    const files = new FileSet(source, display, [path, ...neighbours]);
    const entries = entriesIn(files, [files.file(path)], () => false);
    return [entries, invalidSchemas([files.file(path)], entries)];
  };
  const alone = entriesWith([]);
  if (alone[1].length === 0) return alone;
  return entriesWith(new Selection([folder], []).filesOf(folder, source).filter((one) => one !== other));
}

export function pairFiles(source: Source, display: (path: string) => string, from: string, to: string): FilePair {
  const [[earlier, faults], [later, moreFaults]] = [read(source, display, from, to), read(source, display, to, from)];
  // The two are matched as if they were one file before and after an edit.
  const olds = new Map(earlier.map((entry) => [{ ...entry.type, path: to }, entry]));
  const pairs = predecessors(
    later.map(({ type }) => type),
    [...olds.keys()],
    () => true,
  );
  const paired = later.map((after) => ({ before: olds.get(pairs.get(after.type)!), after }));
  const continued = new Set(paired.map(({ before }) => before));
  const gone = earlier.filter((before) => !continued.has(before)).map((before) => ({ before, after: undefined }));
  return { findings: [...faults, ...(from === to ? [] : moreFaults)], types: [...paired, ...gone] };
}

/** A change, or a whole type that one of two files lacks. */
export type ListedChange = Omit<Change, "kind"> & { readonly kind: Change["kind"] | "type-added" | "type-removed" };

export interface SchemaDiff {
  /** It is empty where the files hold several types. */
  readonly protocol: string;
  /** Whether the later side reads all of the earlier side's data. `forward` says the reverse. */
  readonly backward: boolean;
  readonly forward: boolean;
  readonly changes: readonly ListedChange[];
}

/** Compares the types of two valid files. A change in a shared type is listed once, under that type. */
export function diffTypes(types: FilePair["types"]): SchemaDiff {
  const owners = new Owners(types.flatMap(({ after }) => after ?? []));
  const changes = types.flatMap(({ before, after }): ListedChange[] => {
    const { shortName, type } = (after ?? before)!;
    if (!before || !after) {
      const event = after ? "added" : "removed";
      const description = `The type ${type.fullName || shortName} is ${event}.`;
      return [{ kind: `type-${event}`, path: shortName, description, location: type.json.location }];
    }
    const own = diffSchemas(before.schema!, after.schema!).filter(
      ({ location }) => (owners.at(location) ?? after) === after,
    );
    return types.length > 1
      ? own.map((one) => ({ ...one, path: [shortName, one.path].filter(Boolean).join(".") }))
      : own;
  });
  // Where one side lacks a message, it reads none of that message's data.
  const checker = new PairChecker();
  const reads = (reader: "before" | "after", writer: "before" | "after"): boolean =>
    types.every((pair) => {
      const [read, written] = [pair[reader], pair[writer]];
      return !written || (read ? checker.canRead(read.schema!, written.schema!) : !written.isMessage);
    });
  const protocol = types.length === 1 ? (types[0]!.after ?? types[0]!.before)!.shortName : "";
  return { protocol, backward: reads("after", "before"), forward: reads("before", "after"), changes };
}
