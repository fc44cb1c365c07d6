import { STRING_LITERAL } from "../src/codec/code.js";
import { embeddedText } from "./embedded.js";

/** A declaration of src/extras, in which each of that folder's names starts with `$`, and each of the runtime's with `$.`. */
export interface Extra {
  readonly name: string;
  readonly text: string;
  /** The others that it names. */
  readonly needs: readonly string[];
}

const USE = new RegExp(`${STRING_LITERAL.source}|\\$\\.(\\w+)`, "g");

let extras: ReadonlyMap<string, Extra> | undefined;

/** Gives one module the declarations of src/extras that its code takes from `$`. */
export class Extras {
  private readonly all = (extras ??= new Map(
    (JSON.parse(embeddedText("extras.json")) as Extra[]).map((extra) => [extra.name, extra]),
  ));
  private readonly used = new Set<string>();

  /** For printed code, which holds a schema's text in double quotes only. */
  link(code: string): string {
    return code.replace(USE, (whole, name: string | undefined) => {
      if (name === undefined || !this.all.has(name)) return whole;
      this.used.add(name);
      return `$${name}`;
    });
  }

  /** The module's functions, linked, after the declarations that they and all that was linked earlier need. */
  withDeclarations(functions: string): string[] {
    const linked = this.link(functions);
    for (const name of this.used) for (const needed of this.all.get(name)!.needs) this.used.add(needed);
    const needed = [...this.all.values()].filter(({ name }) => this.used.has(name));
    return [...needed.map(({ text }) => text), linked];
  }
}
