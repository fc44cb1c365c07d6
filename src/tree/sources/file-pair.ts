// Pairs the types of two schema files, for `avrolve diff`.
import { dirname } from "node:path";
import type { Finding } from "../../compat/finding.js";
import type { Source } from "../files/disk.js";
import { entriesIn, type Entry, invalidSchemas } from "./entries.js";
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
