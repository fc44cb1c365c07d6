// Where the copy of a topic starts, once both ends are known to be what its checkpoint was taken on.
import { crc32 } from "node:zlib";
import type { MirrorPosition } from "../../generated/MirrorCheckpoint.js";
import { LogError } from "../errors.js";
import type { Extent, Log, Message } from "../log/log.js";
import { createTopic, requireTopic } from "../topics.js";
import { type Checkpoints, requireOneWay } from "./checkpoints.js";
import { Landed } from "./landed.js";

export interface Route {
  readonly from: Log;
  readonly to: Log;
  readonly checkpoints: Checkpoints;
}

export interface CopySettings {
  readonly maxMessageBytes: number;
  /** Whether replicas judge the copy. A loss is then theirs to report, and must not hold up the pushes after it. */
  readonly isVerified?: boolean;
}

export interface Start {
  /** One for each partition. */
  readonly positions: readonly MirrorPosition[];
  readonly landed: Landed;
}

export function checksumOf({ key, value }: Message): bigint {
  return BigInt(crc32(value ?? "", crc32(key ?? "")));
}

/** Whether each partition still has the message that was copied last, where retention and compaction have left it. */
async function isSameSource(
  from: Log,
  topic: string,
  positions: readonly MirrorPosition[],
  extents: readonly Extent[],
): Promise<boolean> {
  const unseen = new Map<number, number>();
  for (const [partition, { next, lastOffset }] of positions.entries()) {
    const extent = extents[partition];
    if (!extent || next > extent.end) return false;
    if (lastOffset >= extent.start) unseen.set(partition, Number(lastOffset));
  }
  if (unseen.size === 0) return true;
  const reader = from.read(topic, new Map(unseen));
  for await (const { partition, messages } of reader) {
    const [first] = messages;
    const isLastCopied = first !== undefined && first.offset === unseen.get(partition);
    if (isLastCopied && checksumOf(first) !== positions[partition]!.lastChecksum) return false;
    unseen.delete(partition);
    if (unseen.size === 0) break;
    reader.pause(partition);
  }
  return true;
}

/** Makes the topic at the destination where it is missing. `extents` are the source's. */
export async function resume(
  { from, to, checkpoints }: Route,
  topic: string,
  extents: readonly Extent[],
  { maxMessageBytes, isVerified }: CopySettings,
): Promise<Start> {
  const refuse = (problem: string, advice = `To copy it afresh, delete it in ${to.name}.`): never => {
    throw new LogError("LOG_REFUSED", `${problem} ${advice}`);
  };
  const checkPartitions = ({ length } = extents): void => {
    if (length === extents.length) return;
    const problem = `The number of partitions of ${topic} is ${extents.length} in ${from.name}, but ${length} in ${to.name}.`;
    refuse(problem, "A mirror keeps each message in its partition, so the two must be equal.");
  };
  // Again, since a mirror the other way may have begun after this one did.
  await requireOneWay(from, to, checkpoints.subject);
  const copies = await to.extents(topic);
  checkPartitions(copies);
  // A partition that is empty at the destination starts again, whatever the checkpoint says.
  const saved = copies?.some(({ end }) => end > 0) ? (checkpoints.topics.get(topic) ?? []) : [];
  if (!(await isSameSource(from, topic, saved, extents))) {
    refuse(`The topic ${topic} in ${from.name} is not the one that was mirrored: it was made again, or restored.`);
  }
  const positions = extents.map(({ start }, partition) => {
    const position = saved[partition];
    const end = copies?.[partition]!.end ?? 0;
    if (!position || end === 0) return { next: BigInt(start), copied: 0n, lastOffset: -1n, lastChecksum: 0n };
    if (position.copied <= end || isVerified) return position;
    return refuse(
      `Partition ${partition} of ${topic} in ${to.name} acknowledged ${position.copied} messages, but ends at ${end}.`,
    );
  });
  // First, so that no older checkpoint outlives its topic, and no topic is made that a later run would not know of.
  checkpoints.set(topic, positions);
  await checkpoints.save();
  if (copies) return { positions, landed: await Landed.read(to, topic, saved, copies) };
  await createTopic(to, topic, extents.length, maxMessageBytes);
  checkPartitions(await requireTopic(to, topic, "It was deleted as soon as it was made."));
  return { positions, landed: new Landed() };
}
