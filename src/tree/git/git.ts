import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, extname, join, sep } from "node:path";
import { isWithin, realPath } from "../files/disk.js";
import { UsageError } from "../usage-error.js";

/** Git sets these for its hooks, where they would make any subfolder or submodule pass for the root. */
const HOOK_VARIABLES = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];

/** The nearest folder that holds `.git`, found without starting git. */
export function repositoryRoot(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : repositoryRoot(dirname(folder));
}

/** What a commit did to a file. */
export interface FileChange {
  /** The repository that has the file's objects. */
  readonly git: Git;
  readonly path: string;
  /** The id of the file's content before the commit. Undefined where the commit added it. */
  readonly before: string | undefined;
  readonly isDeleted: boolean;
}

interface Step {
  readonly commit: string;
  readonly changes: FileChange[];
}

/** Entries with these modes have no file content. */
const [LINK_MODE, SUBMODULE_MODE] = ["120000", "160000"];

const isOfKind = (path: string, extensions: readonly string[]): boolean =>
  extensions.includes(extname(path).slice(1).toLowerCase());
const pathspecs = (extensions: readonly string[]): string[] => extensions.map((one) => `:(glob,icase)**/*.${one}`);

/** Read-only access to one working tree's repository. */
export class Git {
  readonly root: string;

  constructor(root: string) {
    this.root = root;
  }

  run(args: readonly string[], input?: string): Buffer {
    return this.spawn(args, [0], input);
  }

  /** Runs a command that exits with 1 to say that there is no result. */
  query(args: readonly string[]): string | undefined {
    return this.spawn(args, [0, 1]).toString().trim() || undefined;
  }

  commit(ref: string): string | undefined {
    // No ref starts with a dash, and git would read it as an option.
    if (ref.startsWith("-")) return undefined;
    const id = this.query(["rev-parse", "--verify", "--quiet", `${ref}^{commit}`]);
    return id !== undefined && /^[0-9a-f]+$/.test(id) ? id : undefined;
  }

  /** Reads the content of each object, with one git process for all. */
  objects(ids: readonly string[]): Buffer[] {
    const output = this.run(["cat-file", "--batch"], ids.map((id) => `${id}\n`).join(""));
    let offset = 0;
    return ids.map((id) => {
      const start = output.indexOf("\n", offset) + 1;
      const size = output.toString("latin1", offset, start - 1).split(" ")[2];
      if (size === undefined) throw new UsageError(`The repository at ${this.root} lacks ${id}. Run \`git fetch\`.`);
      offset = start + Number(size) + 1;
      return output.subarray(start, offset - 1);
    });
  }

  /** Runs a command with `-z` among its arguments, and gives the entries that it prints. */
  list(args: readonly string[]): string[] {
    return this.run(args).toString().split("\0").filter(Boolean);
  }

  /**
   * Gives the repository in which a ref should be resolved. From outside a submodule, that is the one that holds the
   * submodule.
   */
  seenFrom(folder: string): Git {
    const outer = isWithin(this.root, realPath(folder))
      ? undefined
      : this.query(["rev-parse", "--show-superproject-working-tree"]);
    return outer === undefined ? this : new Git(outer).seenFrom(folder);
  }

  /** The files of these kinds that a sparse checkout leaves out. */
  notCheckedOut(extensions: readonly string[]): string[] {
    const entries = this.list(["ls-files", "-t", "-z", "--", ...pathspecs(extensions)]);
    return entries.filter((entry) => entry.startsWith("S ")).map((entry) => join(this.root, entry.slice(2)));
  }

  /** Whether a commit that `tip` has and `base` lacks changed a file of these kinds. */
  hasEditsBetween(base: string, tip: string, extensions: readonly string[]): boolean {
    const args = ["rev-list", "--first-parent", "--max-count=1", tip, `^${base}`, "--", ...pathspecs(extensions)];
    return this.query(args) !== undefined;
  }

  /** The commit, its first parent, and so on. */
  firstParents(commit: string): string[] {
    return this.query(["rev-list", "--first-parent", commit, "--"])!.split("\n");
  }

  /**
   * Lists what each commit changed in files with these extensions, compared with the next commit in the list. Changes
   * within `submodules`, which are absolute paths, count too.
   */
  changesAlong(commits: readonly string[], extensions: readonly string[], submodules: readonly string[] = []): Step[] {
    const pairs = commits.slice(1).map((parent, index) => `${commits[index]!} ${parent}\n`);
    const paths = [...pathspecs(extensions), ...submodules.map((path) => `:(literal)${path}`)];
    const output = this.run(
      ["diff-tree", "--stdin", "-r", "-z", "--no-renames", "--ignore-submodules=none", "--", ...paths],
      pairs.join(""),
    );
    const fields = output.toString().split("\0").values();
    const steps: Step[] = [];
    for (const field of fields) {
      if (!field.startsWith(":")) {
        if (field !== "") steps.push({ commit: field.trim(), changes: [] });
        continue;
      }
      const [mode, , before, after, status] = field.slice(1).split(" ");
      const path = join(this.root, fields.next().value!);
      const { changes } = steps.at(-1)!;
      if (submodules.includes(path)) {
        if (status === "M")
          for (const change of new Git(path).changesBetween(before!, after!, extensions)) changes.push(change);
      } else if (mode !== LINK_MODE && mode !== SUBMODULE_MODE && isOfKind(path, extensions)) {
        changes.push({ git: this, path, before: status === "A" ? undefined : before, isDeleted: status === "D" });
      }
    }
    return steps;
  }

  private changesBetween(before: string, after: string, extensions: readonly string[]): FileChange[] {
    const absent = [before, after].find((id) => this.commit(id) === undefined);
    if (absent === undefined) return this.changesAlong([after, before], extensions).flatMap(({ changes }) => changes);
    throw new UsageError(
      `The submodule ${this.root} lacks commit ${absent}, which an earlier commit of the base uses. Run \`git fetch\` in it (with --unshallow if it is shallow), or check at a level that is not transitive.`,
    );
  }

  /** The commit's files of these kinds that the working tree has deleted ("D"), or deleted or modified ("DM"). */
  departedSince(commit: string, extensions: readonly string[], filter: "D" | "DM"): string[] {
    const args = ["diff-index", "--name-only", "-z", "--no-renames", `--diff-filter=${filter}`, commit];
    const names = this.list([...args, "--", ...pathspecs(extensions)]);
    return names.map((name) => join(this.root, name));
  }

  private spawn(args: readonly string[], expected: readonly number[], input = ""): Buffer {
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !HOOK_VARIABLES.includes(name)));
    const { error, status, stdout, stderr } = spawnSync("git", args, {
      cwd: this.root,
      env,
      input,
      maxBuffer: 2 ** 31,
    });
    if (status !== null && expected.includes(status)) return stdout;
    if (error && "code" in error && error.code === "ENOENT") {
      throw new UsageError("Comparing with a base needs git, which is not on the PATH. Install git.");
    }
    const reason = error?.message ?? stderr.toString().trim();
    throw new UsageError(`\`git ${args[0]!}\` failed in ${this.root}: ${reason}`);
  }
}

export function gitAround(folder: string): Git {
  const root = repositoryRoot(folder);
  if (root !== undefined) return new Git(root);
  throw new UsageError(
    `${folder} is not in a git repository, so there is no base to compare with. Run this in a clone.`,
  );
}

/**
 * Gives those of the files below `folder` that git ignores. It gives none where there is no repository, or git fails.
 */
export function ignoredAmong(folder: string, files: readonly string[]): Set<string> {
  const root = repositoryRoot(folder);
  if (root === undefined) return new Set();
  try {
    const args = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
    const names = new Git(root).list([...args, "--", `:(literal)${folder}`]);
    const ignored = names.map((name) => join(root, name));
    return new Set(
      files.filter((file) => ignored.some((path) => file === path || (path.endsWith(sep) && file.startsWith(path)))),
    );
  } catch (error) {
    if (error instanceof UsageError) return new Set();
    throw error;
  }
}
