/** Any value that JSON can represent. */
export type JsonValue = null | boolean | number | string | JsonValue[] | { [key: string]: JsonValue };

/** The part of a generated protocol's type that says what `toPlain` gives and what `fromPlain` takes. */
export interface PlainTypes<Output = unknown, Input = unknown> {
  readonly "~plain"?: { readonly output: Output; readonly input: Input };
}

/** The plain form of a generated protocol, as in `Plain<typeof Order>`. */
export type Plain<P extends PlainTypes & { readonly encode: unknown }> = NonNullable<P["~plain"]>["output"];
