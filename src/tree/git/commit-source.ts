import { existsSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { type Entry, isWithin, type Source } from "../files/disk.js";
import { UsageError } from "../usage-error.js";
import { Git } from "./git.js";

type Kind = "file" | "folder" | "link" | "submodule";

interface Node {
  readonly git: Git;
  readonly kind: Kind;
  readonly id: string;
  readonly path: string;
  children?: Map<string, Node>;
  content?: Buffer;
}

const KINDS: Readonly<Record<string, Kind>> = { "040000": "folder", "120000": "link", "160000": "submodule" };
const MAX_LINKS = 40;

/**
 * A commit's files, at the paths that a checkout would give them. Only the folders on the way to the tree are read,
 * so a large repository costs no more than a small one; the tree itself takes two git processes.
 */
export class CommitSource implements Source {
  private readonly root: Node;
  /** Schemas and links that were listed, and are fetched together when the first is read. */
  private unread: Node[] = [];

  constructor(git: Git, commit: string) {
    this.root = { git, kind: "folder", id: commit, path: git.root };
  }

  list(folder: string): readonly Entry[] | undefined {
    const node = this.find(folder);
    if (node === undefined || node.kind === "file") return undefined;
    return [...this.childrenOf(node, true)].map(([name, child]) => {
      const target = child.kind === "link" ? this.find(child.path) : child;
      return { name, kind: target === undefined || target.kind === "file" ? "file" : "folder" };
    });
  }

  read(file: string): Uint8Array | undefined {
    const node = this.find(file);
    return node?.kind === "file" ? this.contentOf(node) : undefined;
  }

  /** Marks files to be fetched in one git call, once the first of them is read. */
  prefetch(files: readonly string[]): void {
    for (const node of files.map((file) => this.find(file))) if (node?.kind === "file") this.unread.push(node);
  }

  /** Follows links, as far as they stay within the commit. */
  private find(path: string, links = 0): Node | undefined {
    if (links > MAX_LINKS || !isWithin(this.root.path, path)) return undefined;
    const names = relative(this.root.path, path).split(sep).filter(Boolean);
    let node: Node | undefined = this.root;
    for (const [index, name] of names.entries()) {
      node = node.kind === "file" ? undefined : this.childrenOf(node, false).get(name);
      if (node === undefined) return undefined;
      if (node.kind === "link") {
        const target = resolve(dirname(node.path), this.contentOf(node).toString(), ...names.slice(index + 1));
        return this.find(target, links + 1);
      }
    }
    return node;
  }

  private childrenOf(folder: Node, deep: boolean): Map<string, Node> {
    if (folder.children) return folder.children;
    const git = folder.kind === "submodule" ? openSubmodule(folder) : folder.git;
    const listing = git.run(["ls-tree", "-z", ...(deep ? ["-r", "-t"] : []), folder.id]).toString();
    const children = new Map<string, Node>();
    const folders = new Map([["", children]]);
    for (const [, mode, id, parent = "", name] of listing.matchAll(/(\d+) \w+ (\w+)\t([^\0]*\/)?([^\0/]+)\0/g)) {
      const node: Node = { git, kind: KINDS[mode!] ?? "file", id: id!, path: join(folder.path, parent, name!) };
      folders.get(parent)!.set(name!, node);
      if (!deep) continue;
      if (node.kind === "folder") folders.set(`${parent}${name!}/`, (node.children = new Map<string, Node>()));
      else if (node.kind === "link" || (node.kind === "file" && /\.av(sc|dl|pr)$/i.test(name!))) this.unread.push(node);
    }
    return (folder.children = children);
  }

  private contentOf(node: Node): Buffer {
    if (node.content) return node.content;
    const batch = [...new Set([node, ...this.unread.filter(({ git }) => git === node.git)])];
    this.unread = this.unread.filter(({ git }) => git !== node.git);
    const contents = node.git.objects(batch.map(({ id }) => id));
    for (const [index, one] of batch.entries()) one.content = contents[index]!;
    return contents[0]!;
  }
}

function openSubmodule({ path, id }: Node): Git {
  const git = new Git(path);
  if (existsSync(join(path, ".git")) && git.commit(id) !== undefined) return git;
  throw new UsageError(
    `The submodule ${path} lacks commit ${id}, which the base uses. Run \`git submodule update --init\`, then \`git fetch\` in it (with --unshallow if it is shallow).`,
  );
}
