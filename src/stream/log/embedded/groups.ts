// Consumer groups in the embedded log: members revoke their leases before others take them, and commit offsets.
import { createHash, randomUUID } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { LogOffset } from "../../../generated/LogOffset.js";
import type { LogTopic } from "../../../generated/LogTopic.js";
import type { Engine, Rows } from "../engine.js";
import type { Committed, GroupListener, GroupMember } from "../log.js";
import { heldShare, isSettled, leave, type Member, renew, renewUnchanged } from "./leases.js";
import { decodeRow } from "./rows.js";

const POLL_MILLIS = 50;

/** A group's name is hashed, because it can be any text and LMDB's keys are short. */
function keyNameOf(group: string): string {
  return `consumers ${createHash("sha256").update(group).digest("hex")}`;
}

export function committedIn(rows: Rows, { id, partitions }: LogTopic, group: string): Map<number, Committed> {
  const found = new Map<number, Committed>();
  const name = keyNameOf(group);
  for (let partition = 0; partition < partitions; partition++) {
    const row = rows.get([id, "offset", name, partition]);
    if (row) found.set(partition, decodeRow(LogOffset, row));
  }
  return found;
}

interface Subscription {
  readonly engine: Engine;
  /** Looks the topic up, and throws if it is gone. */
  readonly topicIn: (rows: Rows) => LogTopic;
  readonly group: string;
  readonly leaseMillis: number;
  readonly listener: GroupListener;
}

export class EmbeddedMember implements GroupMember {
  private readonly options: Subscription;
  private readonly id = randomUUID();
  private readonly timer: NodeJS.Timeout;
  private member: Member | undefined;
  /** A "revoking" member renews its lease unchanged. A "free" one takes its fair share at the next step. */
  private stage: "free" | "holding" | "revoking" | "out" = "free";
  private revocations = 0;
  private heldAt = -Infinity;

  constructor(options: Subscription) {
    this.options = options;
    this.timer = setInterval(this.refresh, Math.min(POLL_MILLIS, options.leaseMillis / 8));
    void setImmediate().then(this.refresh);
  }

  async commit(offsets: ReadonlyMap<number, Committed>): Promise<boolean> {
    await setImmediate();
    const { member, options } = this;
    if (!member || this.stage === "out" || this.stage === "free") return false;
    return options.engine.write((rows) => {
      const { id } = options.topicIn(rows);
      const held = new Set(heldShare(rows, member));
      if (![...offsets.keys()].every((partition) => held.has(partition))) return false;
      for (const [partition, committed] of offsets)
        rows.putSync([id, "offset", member.group, partition], LogOffset.serialize(committed));
      return true;
    });
  }

  leave(): Promise<void> {
    const { member, options } = this;
    const wasIn = this.stage !== "out";
    this.stage = "out";
    clearInterval(this.timer);
    if (member && wasIn) leave(options.engine, member);
    return Promise.resolve();
  }

  fail(error: unknown): void {
    if (this.stage === "out") return;
    void this.leave();
    this.options.listener.failed(error);
  }

  private readonly refresh = (): void => {
    try {
      if (this.stage !== "out") this.step();
    } catch (error) {
      this.fail(error);
    }
  };

  /** Runs `change` in a transaction that first checks that the topic still exists. */
  private write<T>(change: (rows: Rows) => T): T {
    return this.options.engine.write((rows) => {
      this.options.topicIn(rows);
      return change(rows);
    });
  }

  /** Renews the lease if that is due, and tells the listener of any change to the member's partitions. */
  private step(): void {
    const { engine, topicIn, group, leaseMillis, listener } = this.options;
    const topic = engine.read(topicIn);
    const member = (this.member ??= { topic, group: keyNameOf(group), id: this.id, leaseMillis });
    if (this.stage === "free") {
      const { share } = this.write((rows) => renew(rows, member));
      this.stage = "holding";
      listener.assigned(share);
      return;
    }
    if (engine.read((rows) => isSettled(rows, member))) return;
    if (this.stage === "revoking" && performance.now() - this.heldAt < leaseMillis / 4) return;
    const isFair = this.write((rows) => renewUnchanged(rows, member));
    this.heldAt = performance.now();
    if (isFair === undefined) {
      this.stage = "free";
      listener.lost();
    } else if (!isFair && this.stage === "holding") {
      const revocation = ++this.revocations;
      this.stage = "revoking";
      void listener.revoking().then(() => {
        if (this.stage !== "revoking" || revocation !== this.revocations) return;
        this.stage = "free";
        this.refresh();
      });
    }
  }
}
