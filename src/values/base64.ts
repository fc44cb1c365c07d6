// Reads and writes base64 with padding. The URL-safe alphabet is read too.

/** Buffer is several times as fast as `btoa` and `atob`, which are used in a browser. */
const NodeBuffer = (globalThis as { Buffer?: typeof Buffer }).Buffer;

const DIGIT = "[A-Za-z0-9+/_-]";
const BASE64 = /^[\w+/-]*={0,2}$/;

export function toBase64(bytes: Uint8Array): string {
  if (NodeBuffer) return NodeBuffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("base64");
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

export function fromBase64(text: string): Uint8Array | undefined {
  if (text.length % 4 !== 0 || !BASE64.test(text)) return undefined;
  // A small Buffer is a view of a shared pool, so it is copied.
  if (NodeBuffer) return new Uint8Array(NodeBuffer.from(text, "base64"));
  return Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (byte) => byte.charCodeAt(0));
}

/** Returns a pattern for the base64 of `size` bytes, or of any number of bytes. */
export function base64Pattern(size: number | undefined): string {
  if (size === undefined) return `(?:${DIGIT}{4})*(?:${DIGIT}{2}==|${DIGIT}{3}=)?`;
  return `${DIGIT}{${Math.ceil((size * 4) / 3)}}${"=".repeat((3 - (size % 3)) % 3)}`;
}
