import { unescape } from "node:querystring";
import { basename, dirname, join, resolve } from "node:path";

/** Maven's and Gradle's plugins put src/main/avro or src/main/resources on the class path. */
const CLASS_PATH_FOLDERS = ["avro", "resources"];

/**
 * Where the target of an import in the IDL file `from` may be, in order: beside that file, and then on what is likely
 * the class path. Java reads the target as a URI, so it may have escapes and the scheme "classpath:".
 */
export function importPaths(from: string, target: string): string[] {
  const roots: string[] = [];
  for (let folder = dirname(from); folder !== dirname(folder); folder = dirname(folder)) {
    if (CLASS_PATH_FOLDERS.includes(basename(folder))) roots.push(folder);
  }
  const spellings = [target, unescape(target).replace(/^classpath:\/*/, "")].filter((path) => !path.includes("\0"));
  const beside = spellings.map((path) => resolve(dirname(from), path));
  return [...new Set([...beside, ...roots.flatMap((root) => spellings.map((path) => join(root, path)))])];
}
