// A log in a folder, which processes on one machine can share.
import { randomUUID } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { LogTopic } from "../../../generated/LogTopic.js";
import { sameBytes } from "../../bytes.js";
import { LogError } from "../../errors.js";
import { AppendQueue, type Run } from "../append-queue.js";
import * as rules from "../checks.js";
import { Engine, type Rows } from "../engine.js";
import type {
  Batch,
  Committed,
  Extent,
  GroupListener,
  GroupMember,
  Log,
  LogReader,
  Message,
  TopicSettings,
} from "../log.js";
import { scan } from "../scan.js";
import { Cursor, type Session, Sessions, Shares } from "../sessions.js";
import { committedIn, EmbeddedMember } from "./groups.js";
import { isSettled, leave, type Member, renew } from "./leases.js";
import {
  extentOf,
  extentsOf,
  findTopic,
  FORMAT,
  getMessages,
  putExtents,
  putMessages,
  stampOf,
  sweepDeleted,
  sweepTrimmed,
  topicNames,
} from "./rows.js";
import { FolderWatcher } from "./watcher.js";

interface EmbeddedOptions {
  readonly create?: boolean | undefined;
  readonly leaseMillis?: number | undefined;
}

const GROUP_POLL_MILLIS = 100;
/** A reader lets the event loop turn once it has spent this long going from one partition to the next. */
const MAX_BUSY_MILLIS = 10;

export async function embeddedLog(folder: string, options: EmbeddedOptions = {}): Promise<Log> {
  const { create = true, leaseMillis = 5000 } = options;
  const engine = await Engine.open(folder, { kind: "log", format: FORMAT, create });
  try {
    const id = engine.read((rows) => rows.get("id")) ?? engine.write((rows) => rows.get("id") ?? newId(rows));
    return new EmbeddedLog(folder, Buffer.from(id).toString(), engine, leaseMillis);
  } catch (error) {
    engine.close();
    throw error;
  }
}

function newId(rows: Rows): Uint8Array {
  const id = Buffer.from(randomUUID());
  rows.putSync("id", id);
  return id;
}

class EmbeddedLog implements Log {
  private readonly appends = new AppendQueue((runs) => this.store(runs));
  private readonly watcher: FolderWatcher;
  private readonly sessions: Sessions;
  private readonly members = new Set<EmbeddedMember>();
  readonly name: string;
  private readonly identity: string;
  private readonly engine: Engine;
  private readonly leaseMillis: number;

  constructor(name: string, identity: string, engine: Engine, leaseMillis: number) {
    this.name = name;
    this.identity = identity;
    this.engine = engine;
    this.leaseMillis = leaseMillis;
    this.sessions = new Sessions(name);
    this.watcher = new FolderWatcher(name);
  }

  id(): Promise<string> {
    return Promise.resolve(this.identity);
  }

  async createTopic(topic: string, settings: TopicSettings): Promise<void> {
    rules.checkNewTopic(topic, settings);
    await this.appends.idle();
    const { partitions, maxMessageBytes } = settings;
    const made = { id: randomUUID(), partitions, maxMessageBytes };
    this.engine.write((rows) => {
      if (findTopic(rows, topic)) return;
      rows.putSync(["topic", topic], LogTopic.serialize(made));
      putExtents(rows, made, Array<Extent>(partitions).fill({ start: 0, end: 0 }));
    });
  }

  async deleteTopic(topic: string): Promise<void> {
    await this.appends.idle();
    this.engine.write((rows) => {
      const found = findTopic(rows, topic);
      if (!found) return;
      rows.removeSync(["topic", topic]);
      rows.putSync(["deleted", found.id], Buffer.alloc(0));
    });
    // This also finishes any deletion that a killed process left half done.
    while (this.sessions.isOpen && this.engine.write(sweepDeleted)) await setImmediate();
  }

  async topicId(topic: string): Promise<string | undefined> {
    await setImmediate();
    return this.engine.read((rows) => findTopic(rows, topic)?.id);
  }

  async extents(topic: string): Promise<Extent[] | undefined> {
    await setImmediate();
    return this.engine.read((rows) => {
      const found = findTopic(rows, topic);
      return found && extentsOf(rows, found);
    });
  }

  async topicsStartingWith(prefix: string): Promise<string[]> {
    await setImmediate();
    return this.engine.read((rows) => topicNames(rows, prefix));
  }

  async trim(name: string, before: ReadonlyMap<number, number>): Promise<void> {
    let left = [...before.keys()];
    const topic = this.engine.write((rows) => {
      const found = this.topic(rows, name);
      const extents = extentsOf(rows, found);
      for (const [partition, offset] of before) {
        rules.checkPartition(this.name, name, partition, found.partitions);
        const { start, end } = extents[partition]!;
        rules.checkTrim(this.name, name, partition, offset, { start, end });
        extents[partition] = { start: Math.max(start, offset), end };
      }
      putExtents(rows, found, extents);
      return found;
    });
    // This also finishes any trim that a killed process left half done.
    while (this.sessions.isOpen && left.length > 0) {
      left = this.engine.write((rows) => sweepTrimmed(rows, topic, left));
      await setImmediate();
    }
  }

  async append(topic: string, partition: number, messages: readonly Message[]): Promise<void> {
    this.sessions.checkOpen();
    await this.appends.add(topic, partition, messages);
  }

  read(topic: string, from: ReadonlyMap<number, number>, signal?: AbortSignal, topicId?: string): LogReader {
    const cursor = new Cursor(from, this.watcher.changed);
    return cursor.reader(() =>
      this.sessions.run(signal, (stop) => ({ items: this.batches(topic, cursor, stop, topicId) })),
    );
  }

  join(topic: string, group: string, signal?: AbortSignal): AsyncIterable<readonly number[]> {
    return this.sessions.run(signal, (stop) => this.membership(topic, group, stop));
  }

  subscribe(name: string, group: string, listener: GroupListener): GroupMember {
    this.sessions.checkOpen();
    const { engine, leaseMillis, members } = this;
    let known: LogTopic | undefined;
    const topicIn = (rows: Rows): LogTopic => (known = this.topic(rows, name, known));
    const member = new EmbeddedMember({ engine, topicIn, group, leaseMillis, listener });
    members.add(member);
    return {
      commit: (offsets) => member.commit(offsets),
      leave: () => {
        members.delete(member);
        return member.leave();
      },
    };
  }

  async committed(topic: string, group: string): Promise<Map<number, Committed>> {
    await setImmediate();
    return this.engine.read((rows) => committedIn(rows, this.topic(rows, topic), group));
  }

  /** It scans the partitions, since timestamps come in any order and have no index. */
  async offsetsAt(name: string, time: number): Promise<number[]> {
    const [topic, extents] = this.engine.read((rows) => {
      const found = this.topic(rows, name);
      return [found, extentsOf(rows, found)] as const;
    });
    const offsets = extents.map(({ end }) => end);
    const from = new Map(extents.flatMap(({ start, end }, partition) => (start < end ? [[partition, start]] : [])));
    await scan(this, name, from, { topicId: topic.id }, ({ partition, messages, next }) => {
      const found = messages.find(({ timestamp }) => timestamp >= time);
      if (found) offsets[partition] = found.offset;
      return found !== undefined || next >= extents[partition]!.end;
    });
    return offsets;
  }

  async close(): Promise<void> {
    for (const member of this.members) member.fail(rules.logClosed(this.name));
    await Promise.all([this.sessions.close(), this.appends.idle()]);
    this.watcher.close();
    this.engine.close();
  }

  /** Looks a topic up, and throws if it is missing. With `known`, it also throws if the topic was recreated since. */
  private topic(rows: Rows, name: string, known?: Pick<LogTopic, "id">): LogTopic {
    const found = findTopic(rows, name);
    rules.checkTopicId(this.name, name, found?.id, known?.id);
    return found!;
  }

  private store(runs: readonly Run[]): Map<Run, unknown> {
    const failures = new Map<Run, unknown>();
    this.engine.write((rows) => {
      // The transaction may run twice, and the failures of an attempt that was not committed do not count.
      failures.clear();
      const touched = new Map<string, { readonly topic: LogTopic; readonly extents: Extent[] }>();
      for (const run of runs) {
        try {
          const topic = touched.get(run.topic)?.topic ?? this.topic(rows, run.topic);
          rules.checkPartition(this.name, run.topic, run.partition, topic.partitions);
          rules.checkSizes(this.name, run.topic, run.messages, topic.maxMessageBytes);
          const extents = touched.get(run.topic)?.extents ?? extentsOf(rows, topic);
          const { start, end } = extents[run.partition]!;
          putMessages(rows, topic, run.partition, end, run.messages);
          extents[run.partition] = { start, end: end + run.messages.length };
          touched.set(run.topic, { topic, extents });
        } catch (error) {
          if (!(error instanceof LogError)) throw error;
          failures.set(run, error);
        }
      }
      for (const { topic, extents } of touched.values()) putExtents(rows, topic, extents);
    });
    this.watcher.changed.notifyAll();
    return failures;
  }

  private async *batches(name: string, cursor: Cursor, stop: AbortSignal, id?: string): AsyncGenerator<Batch> {
    const topic = this.engine.read((rows) => {
      const found = this.topic(rows, name, id === undefined ? undefined : { id });
      rules.checkPositions(this.name, name, cursor.positions, extentsOf(rows, found));
      return found;
    });
    // While neither of these changes, a reader that has caught up need not look at each partition again.
    let caughtUp: { readonly resumeCount: number; readonly stamp: Uint8Array | undefined } | undefined;
    while (!stop.aborted) {
      const behind = this.engine.read((rows) => {
        const stamp = stampOf(rows, this.topic(rows, name, topic));
        if (caughtUp?.resumeCount === cursor.resumeCount && sameBytes(stamp, caughtUp.stamp)) return [];
        const extents = extentsOf(rows, topic);
        const found = [...cursor.active()].filter(([partition, offset]) => offset < extents[partition]!.end);
        if (found.length === 0) caughtUp = { resumeCount: cursor.resumeCount, stamp };
        return found;
      });
      if (behind.length === 0) await this.watcher.next(stop);
      let turnedAt = -Infinity;
      for (const [partition, offset] of behind) {
        // Timers must run during a long scan, or leases would expire. The loop does not turn for every batch, so that
        // the writes which several small batches cause are committed together.
        if (performance.now() - turnedAt >= MAX_BUSY_MILLIS) {
          await setImmediate();
          turnedAt = performance.now();
        }
        if (stop.aborted as boolean) return;
        const batch = this.engine.read((rows) => {
          const extent = extentOf(rows, this.topic(rows, name, topic), partition);
          rules.checkPosition(this.name, name, partition, offset, extent);
          const messages = getMessages(rows, topic, partition, offset);
          return { partition, messages, next: offset + messages.length, end: extent.end };
        });
        if (cursor.advance(batch)) yield batch;
      }
    }
  }

  private membership(name: string, group: string, stop: AbortSignal): Session<readonly number[]> {
    const topic = this.engine.read((rows) => this.topic(rows, name));
    const member: Member = { topic, group, id: randomUUID(), leaseMillis: this.leaseMillis };
    const shares = new Shares();
    const refresh = (): void => {
      try {
        const needsRenewal = this.engine.read((rows) => {
          this.topic(rows, name, topic);
          return !isSettled(rows, member);
        });
        if (!needsRenewal) return;
        const { share, isNew } = this.engine.write((rows) => {
          this.topic(rows, name, topic);
          return renew(rows, member);
        });
        if (isNew) shares.lose();
        shares.set(share);
      } catch (error) {
        shares.fail(error);
      }
    };
    const timer = setInterval(refresh, Math.min(GROUP_POLL_MILLIS, this.leaseMillis / 8));
    const release = (): void => {
      clearInterval(timer);
      leave(this.engine, member);
    };
    return { items: shares.changes(stop, refresh), release };
  }
}
