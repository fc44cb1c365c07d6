// Stores a mirror's checkpoints in the destination, so that any machine can resume the mirror, and a wiped destination
// is copied from the start.
import { createHash } from "node:crypto";
import { MirrorCheckpoint, type MirroredTopicIds, type MirrorPosition } from "../../generated/MirrorCheckpoint.js";
import { requireLog } from "../arguments.js";
import { LogError } from "../errors.js";
import type { Log, LoggedMessage } from "../log/log.js";
import { checksummedMessage, verifiedValue } from "../store/latest-value.js";
import { createTopic, requireRetention } from "../topics.js";

/** Only the last checkpoint is read. The others are for a destination that has lost its newest messages. */
export const RETAINED_CHECKPOINTS = 128;

export function checkpointTopic(sourceLogId: string, subject: string): string {
  return `avrolve.mirror.${createHash("sha256").update(`${sourceLogId}\n${subject}`).digest("hex").slice(0, 32)}`;
}

/** Finds a topic's last message. The last offsets may hold no message, so it searches further back each time. */
async function lastMessage(log: Log, topic: string): Promise<LoggedMessage | undefined> {
  const extent = (await log.extents(topic))?.[0];
  if (!extent) return undefined;
  for (let from = extent.end, back = 1; from > extent.start; back *= 4) {
    from = Math.max(extent.start, extent.end - back);
    const last = await lastBetween(log, topic, from, extent.end);
    if (last) return last;
  }
  return undefined;
}

async function lastBetween(log: Log, topic: string, from: number, end: number): Promise<LoggedMessage | undefined> {
  let last: LoggedMessage | undefined;
  for await (const { messages, next } of log.read(topic, new Map([[0, from]]))) {
    last = messages.at(-1) ?? last;
    if (next >= end) return last;
  }
  throw new LogError("LOG_CLOSED", `${log.name} was closed during the mirror.`);
}

/** Returns the source log's id from a checkpoint, or undefined if the message is damaged or is no checkpoint. */
function sourceOf(last: LoggedMessage | undefined): string | undefined {
  try {
    return last?.value ? MirrorCheckpoint.deserialize(last.value).sourceLogId : undefined;
  } catch {
    return undefined;
  }
}

/** Lists the topics in which mirrors from any source keep their checkpoints for `subject`. */
export async function checkpointTopicsOf(log: Log, subject: string): Promise<string[]> {
  const found: string[] = [];
  for (const topic of await log.topicsStartingWith("avrolve.mirror.")) {
    const source = sourceOf(await lastMessage(log, topic));
    if (source !== undefined && checkpointTopic(source, subject) === topic) found.push(topic);
  }
  return found;
}

/** Refuses to mirror a copy back to its source. Messages would arrive twice, or loop for ever if both mirrors ran. */
export async function requireOneWay(from: Log, to: Log, subject: string): Promise<void> {
  const reverse = checkpointTopic(await to.id(), subject);
  if (!(await from.extents(reverse))) return;
  const problem = `The ${subject} in ${from.name} is a copy of the one in ${to.name}, so it cannot be mirrored back.`;
  const advice = `Are the two swapped? To restore a lost original, mirror to a new log, or delete the topic ${reverse} in ${from.name}.`;
  throw new LogError("LOG_REFUSED", `${problem} ${advice}`);
}

/** Holds a mirror's positions in the topics of one store, or in one plain topic. */
export class Checkpoints {
  /** The destination's topic that holds the checkpoints. */
  readonly topic: string;
  /** Names what is mirrored, as "store NAME" or "topic NAME". */
  readonly subject: string;
  private readonly to: Log;
  private readonly state: MirrorCheckpoint;
  private written = 0;
  private isDirty = false;
  private saved = Promise.resolve();

  private constructor(to: Log, subject: string, topic: string, state: MirrorCheckpoint) {
    this.subject = subject;
    this.to = to;
    this.topic = topic;
    this.state = state;
  }

  /** Reads the last checkpoint for `subject`, and writes nothing. */
  static async open(from: Log, to: Log, subject: string): Promise<Checkpoints> {
    const sourceLogId = await requireLog(from).id();
    if (sourceLogId === (await requireLog(to).id())) {
      const problem = `${from.name} and ${to.name} are the same log, or one is a copy of the other's folder.`;
      throw new LogError("LOG_REFUSED", `${problem} A mirror needs two.`);
    }
    await requireOneWay(from, to, subject);
    const topic = checkpointTopic(sourceLogId, subject);
    if (await to.extents(topic)) await requireRetention(to, topic);
    const last = await lastMessage(to, topic);
    if (!last) return new Checkpoints(to, subject, topic, { sourceLogId, topics: new Map(), topicIds: new Map() });
    try {
      const value = verifiedValue(last);
      if (!value) throw new Error("Its checksum is wrong.");
      return new Checkpoints(to, subject, topic, MirrorCheckpoint.deserialize(value));
    } catch (cause) {
      const problem = `The mirror cannot read its checkpoint, at offset ${last.offset} of ${topic} in ${to.name}.`;
      const advice = "If a newer build wrote it, upgrade. Otherwise delete that topic, to copy from the start.";
      throw new LogError("LOG_REFUSED", `${problem} ${(cause as Error).message} ${advice}`, { cause });
    }
  }

  get topics(): ReadonlyMap<string, readonly MirrorPosition[]> {
    return this.state.topics;
  }

  /** Returns undefined if the topic was copied by a build that did not record topic ids. */
  idsOf(topic: string): MirroredTopicIds | undefined {
    return this.state.topicIds.get(topic);
  }

  setIds(topic: string, ids: MirroredTopicIds): void {
    this.state.topicIds.set(topic, ids);
    this.isDirty = true;
  }

  set(topic: string, positions: MirrorPosition[]): void {
    this.state.topics.set(topic, positions);
    this.isDirty = true;
  }

  forget(topic: string): void {
    this.state.topicIds.delete(topic);
    if (this.state.topics.delete(topic)) this.isDirty = true;
  }

  /** Resolves once every change so far is durable. After one failure, every call rejects. */
  save(): Promise<void> {
    return (this.saved = this.saved.then(async () => {
      if (!this.isDirty) return;
      this.isDirty = false;
      const value = MirrorCheckpoint.serialize(this.state);
      if (this.written === 0) await createTopic(this.to, this.topic, 1);
      await this.to.append(this.topic, 0, [checksummedMessage(value)]);
      if (this.written++ % RETAINED_CHECKPOINTS === 0) await this.trim();
    }));
  }

  private async trim(): Promise<void> {
    const { start = 0, end = 0 } = (await this.to.extents(this.topic))?.[0] ?? {};
    if (end - start <= RETAINED_CHECKPOINTS) return;
    await this.to.trim(this.topic, new Map([[0, end - RETAINED_CHECKPOINTS]])).catch((error: unknown) => {
      // Trimming is optional, so a mirror can run without the permission to delete records.
      if (!(error instanceof LogError && error.code === "LOG_REFUSED")) throw error;
    });
  }
}
