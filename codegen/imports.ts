import { block, quote } from "../src/codec/print/code.js";
import { groupBy } from "../src/schema/groups.js";

/** How generated modules find the runtime and each other. */
export interface Layout {
  /** The specifier of the runtime. */
  readonly wire: string;
  readonly importExtension: string;
}

/** Returns the specifier by which one generated module imports another. */
export function siblingOf({ importExtension }: Layout, module: string): string {
  return `./${module}${importExtension}`;
}

/** One entry of an `import` or `export` statement: `name as alias`. The name `*` stands for the whole module. */
export interface Binding {
  readonly name: string;
  readonly alias: string;
  readonly isType: boolean;
}

/** Prints an `import` or `export` of a list. A long one takes a line for each entry, which keeps diffs small. */
export function listStatement(keyword: "import" | "export", bindings: readonly Binding[], from?: string): string {
  if (bindings.length === 0) return "";
  // A statement whose entries are each marked as a type would still load the module.
  const areTypes = bindings.every(({ isType }) => isType);
  const entries = bindings.map(
    ({ name, alias, isType }) => `${isType && !areTypes ? "type " : ""}${name}${alias === name ? "" : ` as ${alias}`}`,
  );
  const statement = (list: string): string =>
    `${keyword} ${areTypes ? "type " : ""}${list}${from === undefined ? "" : ` from ${quote(from)}`};`;
  const line = statement(`{ ${entries.join(", ")} }`);
  return line.length <= 120 ? line : statement(block(entries.map((entry) => `${entry},`)));
}

/** Matches an identifier, or a whole comment or string so that the words in it are skipped. */
const TOKEN = /[\p{ID_Continue}$]+|\/\/.*|\/\*[^]*?\*\/|"[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'/gu;

/** Collects the imports of one module, starting with the runtime as `$`. Those that it does not use are left out. */
export class Imports {
  private readonly byAlias = new Map<string, Binding & { readonly from: string }>();

  constructor({ wire }: Layout) {
    this.add(wire, { name: "*", alias: "$", isType: false });
  }

  add(from: string, binding: Binding): void {
    this.byAlias.set(binding.alias, { ...binding, from });
  }

  /** Prints the module: the imports that it uses, and then these sections. */
  module(...sections: readonly string[]): string {
    const body = sections.filter(Boolean).join("\n\n");
    const unused = new Set(this.byAlias.keys());
    for (const [token] of body.matchAll(TOKEN)) {
      unused.delete(token);
      if (unused.size === 0) break;
    }

    const used = [...this.byAlias.values()].filter(({ alias }) => !unused.has(alias));
    const namespaces = used.filter(({ name }) => name === "*");
    const named = used.filter(({ name }) => name !== "*");
    const head = [
      ...namespaces.map(
        ({ alias, isType, from }) => `import ${isType ? "type " : ""}* as ${alias} from ${quote(from)};`,
      ),
      ...Array.from(
        groupBy(named, ({ from }) => from),
        ([from, bindings]) => listStatement("import", bindings, from),
      ),
    ];
    return head.length === 0 ? body : `${head.join("\n")}\n\n${body}`;
  }
}
