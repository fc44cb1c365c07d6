// Finds the files that the config's "sources" and "exclude", or the paths of `check`, stand for.
import { lstatSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import picomatch from "picomatch";
import { ifPresent, isWithin, pathFrom, realPath, type Source } from "../files/disk.js";
import { visibleEntries } from "../load/layout.js";

export const SCHEMA_EXTENSIONS = ["avsc", "avdl", "avpr"];

/** A file, a folder or a glob. */
export interface Pattern {
  /** The pattern as the user wrote it. */
  readonly text: string;
  /** The file or folder itself, or the folder in which the glob starts. */
  readonly base: string;
  /** Tests a path that is relative to `base`. */
  readonly glob: ((path: string) => boolean) | undefined;
  /** Set where the folders below `base` do not count. */
  readonly isFlat?: boolean;
}

/** Parses a pattern. A name such as `[legacy]` is not a glob if that file or folder exists. */
export function patternAt(home: string, text: string): Pattern {
  const written = text.replaceAll("\\", "/");
  const { base, glob, isGlob } = picomatch.scan(written, { nonegate: true });
  const literal = resolve(home, written);
  if (!isGlob || ifPresent(() => lstatSync(literal))) return { text, base: realFolders(literal), glob: undefined };
  return { text, base: realPath(resolve(home, base)), glob: picomatch(glob.replace(/\/+$/, ""), { dot: true }) };
}

/** For a pattern that names one file, gives one for the files beside it, which may define the types that it uses. */
export function neighboursOf({ text, base, glob }: Pattern, source: Source): Pattern[] {
  return !glob && source.read(base) ? [{ text, base: dirname(base), glob, isFlat: true }] : [];
}

/** Git knows a folder by its real path. A link to a file keeps its name, which may be a subject's. */
function realFolders(path: string): string {
  return isSchemaName(path, true) ? join(realPath(dirname(path)), basename(path)) : realPath(path);
}

function isSchemaName(path: string, withJson: boolean): boolean {
  const extension = path.slice(path.lastIndexOf(".") + 1).toLowerCase();
  return SCHEMA_EXTENSIONS.includes(extension) || (withJson && extension === "json");
}

/** Most JSON files are no schemas, so they count only where the pattern asks for them. */
const wantsJson = ({ text }: Pattern): boolean => /\.json$/i.test(text);
const isSkipped = (name: string): boolean => name.startsWith(".") || name === "node_modules";

/** Whether the pattern names the path, or a folder above it. */
function covers({ base, glob, isFlat }: Pattern, path: string): boolean {
  if (!isWithin(base, path)) return false;
  const names = pathFrom(base, path).split("/");
  if (isFlat) return names.length === 1;
  return !glob || names.some((_name, index) => glob(names.slice(0, index + 1).join("/")));
}

export class Selection {
  readonly patterns: readonly Pattern[];
  readonly excluded: readonly Pattern[];

  constructor(patterns: readonly Pattern[], excluded: readonly Pattern[]) {
    this.patterns = patterns;
    this.excluded = excluded;
  }

  get extensions(): string[] {
    return [...SCHEMA_EXTENSIONS, ...(this.patterns.some(wantsJson) ? ["json"] : [])];
  }

  includes(path: string): boolean {
    return this.patterns.some((pattern) => this.takes(pattern, path));
  }

  /** The files that one of the patterns finds, in order. */
  filesOf(pattern: Pattern, source: Source): string[] {
    const files: string[] = [];
    const visited = new Set<string>();
    const linked: string[] = [];
    const walk = (folder: string): void => {
      const real = realPath(folder);
      if (visited.has(real) || this.isExcluded(folder)) return;
      visited.add(real);
      for (const { name, kind } of visibleEntries(source, folder)) {
        const path = join(folder, name);
        if (kind === "file") files.push(path);
        else if (pattern.isFlat) continue;
        else if (realPath(path) !== join(real, name)) linked.push(path);
        else if (!isSkipped(name)) walk(path);
      }
    };
    if (source.list(pattern.base)) walk(pattern.base);
    else if (source.read(pattern.base)) files.push(pattern.base);
    // Links come last, so that a folder which is also linked to goes by its own name.
    for (const folder of linked) if (!folder.endsWith("node_modules")) walk(folder);
    return files.filter((path) => this.takes(pattern, path)).sort();
  }

  private takes(pattern: Pattern, path: string): boolean {
    if (!isSchemaName(path, wantsJson(pattern)) || !covers(pattern, path) || this.isExcluded(path)) return false;
    return path === pattern.base || !pathFrom(pattern.base, path).split("/").some(isSkipped);
  }

  private isExcluded(path: string): boolean {
    return this.excluded.some((pattern) => covers(pattern, path));
  }
}
