import type { Schema } from "../../schema/model.js";
import { isAvroName } from "../../schema/names.js";

/** Prints a string literal. Invisible characters are escaped, so that what a reviewer sees is what runs. */
export function quote(text: string): string {
  return JSON.stringify(text).replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (character) =>
    character.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`),
  );
}

/** Prints a field's key in an object literal, where a bare `__proto__` would set the prototype. */
export function keyOf(name: string): string {
  if (name === "__proto__") return '["__proto__"]';
  return isAvroName(name) ? name : quote(name);
}

/** Prints code that reads a field of `fields`, and does not mistake an inherited property for a value. */
export function printFieldAccess(name: string): string {
  return name in Object.prototype ? `$.own(fields, ${quote(name)})` : `fields[${quote(name)}]`;
}

/** Joins statements, leaving out the empty ones. */
export function lines(...statements: readonly (string | readonly string[])[]): string {
  return statements.flat().filter(Boolean).join("\n");
}

export function block(...statements: readonly (string | readonly string[])[]): string {
  const body = lines(...statements);
  return body === "" ? "{}" : `{\n  ${body.replaceAll("\n", "\n  ")}\n}`;
}

/** Prints a block on one line if its body is one line. */
export function shortBlock(...statements: readonly string[]): string {
  const body = lines(statements);
  return body === "" || body.includes("\n") ? block(body) : `{ ${body} }`;
}

/** Wraps statements that assign the variable `at`, so that a failure's path is prefixed with its value. */
export function withErrorPath(statements: string): string {
  if (!/^ *at = /m.test(statements)) return statements;
  return lines('let at = "";', `try ${block(statements)} catch (error) ${block("throw $.within(error, at);")}`);
}

type Variables = Readonly<Record<string, string>>;

export interface FunctionParts {
  /** The type of each parameter, by name. */
  readonly parameters: Variables;
  readonly returns: string;
  /** The declaration of each local, by name. It is printed only if the body or a later declaration uses the local. */
  readonly locals?: Variables;
  readonly body: string;
}

/** The parameters and optional locals of printed functions. */
export const VARIABLE_NAMES = ["r", "w", "p", "b", "x", "v", "version", "fields", "record", "value"];

const USES = new Map(
  VARIABLE_NAMES.map((name) => [name, new RegExp(`(?<![.\\w$\\p{L}])${name}(?![\\w$:\\p{L}])`, "u")]),
);
export const STRING_LITERAL = /"[^"\\]*(?:\\.[^"\\]*)*"/g;

/**
 * Collects the declarations of one module, in TypeScript or JavaScript. Their names hold a `$`, so they never clash
 * with a type's name. The wire runtime is in scope as `$`.
 */
export class Code {
  private readonly printType: ((schema: Schema) => string) | undefined;
  private readonly constants: string[] = [];
  private readonly functions: string[] = [];
  private readonly namesByText = new Map<string, string>();
  private readonly uses = new Map<string, number>();
  private readonly names = new Set<string>();

  /** Without `printType`, the code is JavaScript. */
  constructor(printType?: (schema: Schema) => string) {
    this.printType = printType;
  }

  /** Returns `text` when printing TypeScript, and nothing when printing JavaScript. */
  ts(text: string): string {
    return this.printType ? text : "";
  }

  typeOf(schema: Schema): string {
    const type = this.printType?.(schema) ?? "";
    if (type.length < 80) return type;
    return this.declareOnce(`type ${type}`, "Type$", (name) => this.constants.push(`type ${name} = ${type};`));
  }

  /** Reserves a unique identifier. `hint` is a verb, `$`, and perhaps a name from the schema, which may be any text. */
  name(hint: string): string {
    const stem = hint.replace(/[^\w$]/g, "_");
    for (;;) {
      const count = (this.uses.get(stem) ?? 0) + 1;
      this.uses.set(stem, count);
      const name = stem.endsWith("$") ? `${stem}${count}` : count === 1 ? stem : `${stem}$${count}`;
      // The second part of a wide record and the second record of that short name would both be read$Name$2.
      if (this.names.has(name)) continue;
      this.names.add(name);
      return name;
    }
  }

  private declareOnce(text: string, hint: string, declare: (name: string) => void): string {
    let name = this.namesByText.get(text);
    if (name === undefined) {
      this.namesByText.set(text, (name = this.name(hint)));
      declare(name);
    }
    return name;
  }

  constant(hint: string, expression: string): string {
    const pure = expression.startsWith("new ") ? "/* @__PURE__ */ " : "";
    return this.declareOnce(expression, hint, (name) => this.constants.push(`const ${name} = ${pure}${expression};`));
  }

  /** Declares a function, unless one with the same text exists. */
  function(hint: string, parts: FunctionParts): string {
    return this.declareOnce(`${parts.returns} ${parts.body}`, hint, (name) => {
      this.define(name, parts);
    });
  }

  /** Declares a function under a name that was reserved earlier, which recursion needs. */
  define(name: string, { parameters, returns, locals = {}, body }: FunctionParts): void {
    let text = body;
    let withoutStrings = body.replace(STRING_LITERAL, "");
    for (const [local, declaration] of Object.entries(locals).reverse()) {
      if (!USES.get(local)!.test(withoutStrings)) continue;
      text = `${declaration}\n${text}`;
      withoutStrings = `${declaration}\n${withoutStrings}`;
    }
    const list = Object.entries(parameters).map(
      ([parameter, type]) =>
        (USES.get(parameter)!.test(withoutStrings) ? parameter : `_${parameter}$`) + this.ts(`: ${type}`),
    );
    this.functions.push(`function ${name}(${list.join(", ")})${this.ts(`: ${returns}`)} ${block(text)}`);
  }

  toString(): string {
    return [this.constants.join("\n"), ...this.functions].filter(Boolean).join("\n\n");
  }
}
