// These test by class name, not instanceof alone, so that values from another realm (jest, vm, an iframe) pass.

export function classOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice(8, -1);
}

export function isBytes(value: unknown): value is Uint8Array {
  return value instanceof Uint8Array || (ArrayBuffer.isView(value) && classOf(value) === "Uint8Array");
}

export type Fields = Readonly<Record<string, unknown>>;
