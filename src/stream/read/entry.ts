// An entry is a message that has been checked and classified: a record, a control message, a duplicate and so on.
import type { ChunkManifest, Extension, KafkaMessageEnvelope } from "../../generated/KafkaMessageEnvelope.js";
import { CHUNK, CONTROL, INTERNAL, RECORD } from "../envelope/keys.js";
import type { LoggedMessage } from "../log/log.js";

/** A message that has passed its checksum and is not a duplicate. */
export interface Checked {
  readonly message: LoggedMessage;
  readonly envelope: KafkaMessageEnvelope;
  /** The producer's id, in hex. */
  readonly producer: string;
  /** This is true if a fault was reported at this message, and the reader was told to continue. */
  readonly afterFault: boolean;
}

/** A key with a whole value: either a user's record, or avrolve's own data. */
type KeyValue = ({ readonly type: "put" } | { readonly type: "internal" }) & {
  readonly key: Uint8Array;
  readonly valueVersion: number;
  readonly value: Uint8Array;
};

export type Content =
  | KeyValue
  | { readonly type: "delete"; readonly key: Uint8Array }
  /** A control message has no content beyond its envelope's payload. */
  | { readonly type: "control" }
  /** These need no action: a piece of a value, an optional kind that this build lacks, and data that is not wanted. */
  | { readonly type: "chunk" | "skipped" | "ignored" };

/** The manifest of a value whose chunks are not in memory. `PartitionReader.rereadChunks` reads them from the log again. */
export interface Unassembled {
  readonly type: "unassembled";
  readonly manifest: ChunkManifest;
}

export type Entry = (Checked & Content) | { readonly type: "duplicate" | "corrupt"; readonly message: LoggedMessage };

export function withValue({ key }: LoggedMessage, valueVersion: number, value: Uint8Array): KeyValue {
  return { type: key![0] === RECORD ? "put" : "internal", key: key!.subarray(1), valueVersion, value };
}

function isKnown(extension: Extension): boolean {
  const content: unknown = Object.hasOwn(extension, extension.kind) && extension[extension.kind as keyof Extension];
  return typeof content === "object" && content !== null;
}

/**
 * Classifies a message, or returns undefined if its kind is unknown. A message counts as a user's record only if its
 * key's header byte and its payload both say so.
 */
export function contentOf(
  message: LoggedMessage,
  { payload }: KafkaMessageEnvelope,
  wantsInternal: boolean,
): Content | Unassembled | undefined {
  let header = message.key![0]!;
  if (payload.type === "Extension" && !isKnown(payload.value)) {
    return payload.value.optional ? { type: "skipped" } : undefined;
  }
  if (header & INTERNAL) {
    header ^= INTERNAL;
    if (header > CHUNK) return { type: "skipped" };
    if (!wantsInternal || payload.type === "Delete") return { type: "ignored" };
  }
  switch (payload.type) {
    case "Put":
      return header === RECORD ? withValue(message, payload.value.valueSchemaVersion, payload.value.value) : undefined;
    case "Delete":
      return header === RECORD ? { type: "delete", key: message.key!.subarray(1) } : undefined;
    case "ChunkManifest":
      return header === RECORD ? { type: "unassembled", manifest: payload.value } : undefined;
    case "Chunk":
      return header === CHUNK ? { type: "chunk" } : undefined;
    default:
      return header === CONTROL ? { type: "control" } : undefined;
  }
}

export function describeKind({ key }: LoggedMessage, { payload }: KafkaMessageEnvelope): string {
  if (payload.type === "Extension") return JSON.stringify(payload.value.kind);
  return `${payload.type} with the key header ${key![0]!}`;
}
