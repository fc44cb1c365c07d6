// Finds where to resume copying a topic, after checking that both topics are the ones that the checkpoint was taken on.
import { crc32 } from "node:zlib";
import type { MirrorPosition } from "../../generated/MirrorCheckpoint.js";
import { LogError } from "../errors.js";
import { isSameTopic } from "../log/checks.js";
import type { Log, Message } from "../log/log.js";
import {
  createTopic,
  findTopic,
  type FoundTopic,
  needsUnlimitedRetention,
  missingTopic,
  requireRetention,
  stillHolds,
} from "../topics.js";
import { AlreadyCopied } from "./already-copied.js";
import { type Checkpoints, requireOneWay } from "./checkpoints.js";

export interface Route {
  readonly from: Log;
  readonly to: Log;
  readonly checkpoints: Checkpoints;
}

export interface CopySettings {
  readonly maxMessageBytes: number;
  /** True if replicas verify the copy. They then report any loss, and the mirror goes on to the later pushes. */
  readonly isVerified?: boolean;
  /** Changes each message on its way. */
  readonly rewrite?: ((message: Message) => Message) | undefined;
}

export interface Start {
  /** The position to resume from in each partition. */
  readonly positions: readonly MirrorPosition[];
  readonly alreadyCopied: AlreadyCopied;
  /** The id of the topic at the destination. */
  readonly copyId: string;
}

export function checksumOf({ key, value }: Message): bigint {
  return BigInt(crc32(value ?? "", crc32(key ?? "")));
}

/** Checks that each partition reaches its position, and still has the message that was copied last. */
async function hasLastCopied(
  from: Log,
  topic: string,
  positions: readonly MirrorPosition[],
  source: FoundTopic,
): Promise<boolean> {
  if (positions.some(({ next }, partition) => next > (source.extents[partition]?.end ?? -1))) return false;
  const seen = positions.map(({ lastOffset, lastChecksum }, partition) => ({
    partition,
    offset: lastOffset,
    checksum: lastChecksum,
  }));
  return stillHolds(from, topic, source, seen, checksumOf);
}

/** Returns the positions to resume from, and creates the destination's topic if it is missing. */
export async function resume(
  { from, to, checkpoints }: Route,
  topic: string,
  source: FoundTopic,
  { maxMessageBytes, isVerified }: CopySettings,
): Promise<Start> {
  const { extents } = source;
  const refuse = (problem: string, advice = `To copy it afresh, delete it in ${to.name}.`): never => {
    throw new LogError("LOG_REFUSED", `${problem} ${advice}`);
  };
  const checkPartitions = (length: number): void => {
    if (length === extents.length) return;
    const problem = `The number of partitions of ${topic} is ${extents.length} in ${from.name}, but ${length} in ${to.name}.`;
    refuse(
      problem,
      "A mirror keeps each message in its partition, so the two must be equal. Add partitions to the copy, or delete it to copy afresh.",
    );
  };
  // This is checked again, since a mirror in the other direction may have started after this one.
  await requireOneWay(from, to, checkpoints.subject);
  const copy = await findTopic(to, topic);
  const copies = copy?.extents;
  if (copies) checkPartitions(copies.length);
  if (needsUnlimitedRetention(topic)) {
    await requireRetention(from, topic);
    if (copy) await requireRetention(to, topic);
  }
  // A partition that is empty at the destination starts again, whatever the checkpoint says.
  const isBegun = copies?.some(({ end }) => end > 0);
  const saved = isBegun ? (checkpoints.topics.get(topic) ?? []) : [];
  const ids = isBegun ? checkpoints.idsOf(topic) : undefined;
  if (!isSameTopic(ids?.source ?? source.id, source.id) || !(await hasLastCopied(from, topic, saved, source))) {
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
  if (copy && !isVerified && !isSameTopic(ids?.destination ?? copy.id, copy.id)) {
    const advice = `To copy it afresh, delete it there. To copy all again after what it holds, delete ${checkpoints.topic}.`;
    refuse(`The topic ${topic} in ${to.name} is not the one that was mirrored to: it was made again.`, advice);
  }
  // Save before creating the topic, so that no old checkpoint applies to a new topic, and a later run knows of every
  // topic that was created.
  checkpoints.set(topic, positions);
  checkpoints.setIds(topic, { source: source.id, destination: copy?.id ?? null });
  await checkpoints.save();
  if (copy) return { positions, alreadyCopied: await AlreadyCopied.read(to, topic, saved, copy), copyId: copy.id };
  await createTopic(to, topic, extents.length, maxMessageBytes);
  const made = await findTopic(to, topic);
  if (!made) throw missingTopic(to, topic, "It was deleted as soon as it was made.");
  checkPartitions(made.extents.length);
  checkpoints.setIds(topic, { source: source.id, destination: made.id });
  return { positions, alreadyCopied: new AlreadyCopied(), copyId: made.id };
}
