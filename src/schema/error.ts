/** Lines and columns count from 1; a column counts UTF-16 units, as editors do. */
export interface Location {
  readonly file: string | undefined;
  readonly line: number;
  readonly column: number;
}

export interface SchemaProblem {
  readonly message: string;
  readonly fix?: string | undefined;
  readonly location: Location;
  /** The field, by name from the schema's root. */
  readonly path?: string;
}

export function formatLocation({ file, line, column }: Location): string {
  return file === undefined ? `line ${line}, column ${column}` : `${file}:${line}:${column}`;
}

/** Text is not a valid Avro schema. It tells of the first problem. Catch it, but do not construct it. */
export class SchemaError extends Error {
  override readonly name = "SchemaError";
  readonly file: string | undefined;
  readonly line: number;
  readonly column: number;
  /** @internal */
  readonly problems: readonly SchemaProblem[];

  /** @internal */
  constructor(first: SchemaProblem, others: readonly SchemaProblem[] = []) {
    const where = formatLocation(first.location) + (first.path ? `, field ${first.path}` : "");
    super(`${where}: ${first.message}${first.fix ? ` ${first.fix}` : ""}`);
    this.file = first.location.file;
    this.line = first.location.line;
    this.column = first.location.column;
    this.problems = [first, ...others];
  }
}

export function invalid(at: { readonly location: Location }, message: string, fix?: string): SchemaError {
  return new SchemaError({ message, fix, location: at.location });
}
