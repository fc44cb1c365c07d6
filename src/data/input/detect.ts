// Detects an input's framing from its first bytes.
import { binaryFormatOf } from "../../schema/binary-formats.js";
import { UsageError } from "../../tree/usage-error.js";
import { toHex } from "../../wire/hex.js";
import { isContainer } from "../container/header.js";
import { type AnyFraming, hasMarker } from "../messages/frame.js";
import { type FindReading, LINE_FEED, MessageReader } from "../messages/read.js";
import { type ByteSource, chunksOf } from "../source.js";
import type { SchemaLookup } from "./schemas.js";

const CONTAINER_MAGIC_BYTES = 4;
const MANY_MESSAGES = 16;
const LINE_FEED_ADVICE =
  "A line feed follows each value, and is read as data. Leave it out, as `kcat -D ''` and `echo -n` do.";

const LOOKALIKES: readonly (readonly [start: RegExp, advice: string])[] = [
  [/^(\xef\xbb\xbf)?\s*[[{]\s*["{[]/, "It looks like JSON, which `avrolve encode` reads."],
  [/^(0x)?[\da-f\s]+$/i, "It looks like hex: pass --hex."],
  [/^[\w+/=\s-]+$/, "It looks like base64: pass --base64."],
];

export class UnknownFraming extends UsageError {}

export class EmptyInput extends Error {}

/** Returns the first bytes, as many as can be had without waiting, and the whole input to read from its start. */
export async function peek(source: ByteSource): Promise<{ head: Buffer; whole: ByteSource }> {
  const chunks = chunksOf(source);
  let head = Buffer.alloc(0);
  while (head.length < CONTAINER_MAGIC_BYTES) {
    const { done, value } = await chunks.next();
    if (done) break;
    head = Buffer.concat([head, value]);
  }
  async function* whole(): AsyncGenerator<Uint8Array, void> {
    yield head;
    yield* chunks;
  }
  return { head, whole: whole() };
}

function lookalike(head: Buffer): string | undefined {
  const start = head.toString("latin1", 0, 64);
  if (start.length < 8) return undefined;
  const format = binaryFormatOf(head);
  if (format) return `It is ${format.name}. ${format.advice}`;
  return LOOKALIKES.find(([pattern]) => pattern.test(start))?.[1];
}

/** Scores a framing: 2 if the bytes are whole messages, or many; 1 if the last is cut short; 0 if they do not decode. */
async function fitOf(head: Buffer, framing: AnyFraming, find: FindReading): Promise<number> {
  for await (const { fault, index } of new MessageReader(framing, find).batches(head)) {
    if (fault) return fault.code !== "TRUNCATED" ? 0 : index < MANY_MESSAGES ? 1 : 2;
  }
  return 2;
}

/** Whether a line feed follows each value, up to many. Between bare values it would be read as the next one's start. */
async function hasLineFeeds(head: Buffer, find: FindReading): Promise<boolean> {
  const messages = new MessageReader("bare", find);
  let rest = head;
  for (let seen = 0; seen < MANY_MESSAGES && rest.length > 0; seen++) {
    const { fault, end } = await messages.batch(rest, 1);
    if (fault) return seen > 1 && fault.code === "TRUNCATED";
    if (rest[end] !== LINE_FEED) return false;
    rest = rest.subarray(end + 1);
  }
  return head.length > 0;
}

async function warnIfNotAvro(
  head: Buffer,
  name: string,
  find: FindReading,
  warn: (message: string) => void,
): Promise<void> {
  const advice = (await hasLineFeeds(head, find)) ? LINE_FEED_ADVICE : lookalike(head);
  if (advice && (await fitOf(head, "bare", find)) < 2) warn(`warning: ${name} may not be Avro binary. ${advice}`);
}

function fromHeaderAlone(head: Buffer, name: string, schemas: SchemaLookup): AnyFraming | "container" {
  if (head.length === 0) throw new EmptyInput(`Cannot decode ${name}: it is empty.`);
  if (head.length < CONTAINER_MAGIC_BYTES && "Obj".startsWith(head.toString("latin1"))) return "container";
  if (hasMarker("single-object", head)) return "single-object";
  if (schemas.withMagicByte(head[0])) return "magic";
  if (hasMarker("confluent", head) && head[1] === 0) return "confluent";
  const orRegistry = schemas.hasRegistry
    ? " If a Kafka header names it, pass that id or guid as --schema-id."
    : hasMarker("confluent-guid", head)
      ? " If it is a Confluent frame with a guid, pass --registry URL."
      : "";
  const advice =
    lookalike(head) ?? `If it is bare binary, name its schema with --protocol NAME or --schema FILE.${orRegistry}`;
  const start = toHex(head.subarray(0, CONTAINER_MAGIC_BYTES));
  throw new UnknownFraming(`${name} starts with 0x${start}, as no container or known header does. ${advice}`);
}

/** A bare value can start as a header does, so where a schema is named, both ways are tried on the first bytes. */
export async function detectFraming(
  head: Buffer,
  name: string,
  schemas: SchemaLookup,
  find: FindReading,
  warn: (message: string) => void,
): Promise<AnyFraming | "container"> {
  if (isContainer(head)) return "container";
  // The environment's registry being down must not stop the reading of bare values.
  const unlessBare = async (error: unknown): Promise<number> => {
    if (schemas.expectsFrames || (await fitOf(head, "bare", find)) < 2) throw error;
    return 0;
  };
  if (schemas.expectsFrames && hasMarker("confluent", head)) return "confluent";
  if (schemas.hasRegistry && hasMarker("confluent-guid", head)) {
    // A protocol may have that byte as its magic byte, and a bare value may start with it.
    if (schemas.expectsFrames && !schemas.withMagicByte(head[0])) return "confluent";
    if ((await fitOf(head, "confluent-guid", find).catch(unlessBare)) === 2) return "confluent";
  }
  if (!schemas.named) return fromHeaderAlone(head, name, schemas);
  const framings: AnyFraming[] = ["single-object", "confluent"];
  const framing = schemas.withMagicByte(head[0]) ? "magic" : framings.find((one) => hasMarker(one, head));
  if (!framing) {
    await warnIfNotAvro(head, name, find, warn);
    return "bare";
  }
  const [framed, bare] = [await fitOf(head, framing, find).catch(unlessBare), await fitOf(head, "bare", find)];
  if (framing !== "confluent") return bare === 2 && framed < 2 ? "bare" : framing;
  // One zero byte is weak evidence. A registry's ids are small, so three are better.
  const isLikely = head[1] === 0 && head[2] === 0 && head[3]! + head[4]! > 0;
  const chosen = framed > bare || (framed === bare && isLikely) ? framing : "bare";
  if (framed === bare && framed > 0 && head.length > 5 && isLikely) {
    warn(`${name} is read as Confluent frames, but could be bare binary too. To choose, pass --framing.`);
  }
  if (chosen === "bare") await warnIfNotAvro(head, name, find, warn);
  return chosen;
}
