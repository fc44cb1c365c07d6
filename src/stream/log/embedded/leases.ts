// The leases with which a group's members divide a topic's partitions. A member takes only partitions that nobody
// holds, so two members hold the same one only if a lease has expired.
import { LogGroup, type LogLease } from "../../../generated/LogGroup.js";
import type { LogTopic } from "../../../generated/LogTopic.js";
import type { Engine, Rows } from "../engine.js";
import { decodeRow } from "./rows.js";

export interface Member {
  readonly topic: LogTopic;
  readonly group: string;
  readonly id: string;
  readonly leaseMillis: number;
}

/** A lease from the future counts as expired too, or setting the clock back would keep dead members alive. */
function isLive({ renewedAt, durationMs }: LogLease): boolean {
  return Math.abs(Date.now() - renewedAt) < durationMs;
}

function storedLeases(rows: Rows, member: Member): LogLease[] {
  const row = rows.get(keyOf(member));
  return row ? decodeRow(LogGroup, row).leases : [];
}

function liveLeases(rows: Rows, member: Member): LogLease[] {
  return storedLeases(rows, member).filter(isLive);
}

function keyOf({ topic, group }: Member): string[] {
  return [topic.id, "group", group];
}

/** Returns the member's next share: its current partitions, with some dropped or free ones added to make it fair. */
function fairShare(leases: readonly LogLease[], own: LogLease, partitions: number): number[] {
  const due = Math.ceil((partitions - leases.indexOf(own)) / leases.length);
  const held = new Set(leases.flatMap((lease) => lease.partitions));
  const free = Array.from({ length: partitions }, (_, partition) => partition).filter((each) => !held.has(each));
  return [...own.partitions, ...free].slice(0, due).sort((a, b) => a - b);
}

function isFair(leases: readonly LogLease[], own: LogLease, member: Member): boolean {
  return fairShare(leases, own, member.topic.partitions).join() === own.partitions.join();
}

/** Tells whether the member's lease needs no write yet, because it is recent and its share is still fair. */
export function isSettled(rows: Rows, member: Member): boolean {
  const leases = liveLeases(rows, member);
  const own = leases.find((lease) => lease.member === member.id);
  return own !== undefined && Date.now() - own.renewedAt <= member.leaseMillis / 4 && isFair(leases, own, member);
}

/** Renews the lease with a fair share. `isNew` says that the member had no lease, or that it had expired. */
export function renew(rows: Rows, member: Member): { share: number[]; isNew: boolean } {
  const leases = liveLeases(rows, member);
  const found = leases.find((lease) => lease.member === member.id);
  const own = found ?? { member: member.id, renewedAt: 0, durationMs: member.leaseMillis, partitions: [] };
  if (!found) leases.push(own);
  own.renewedAt = Date.now();
  own.partitions = fairShare(leases, own, member.topic.partitions);
  rows.putSync(keyOf(member), LogGroup.serialize({ leases }));
  return { share: own.partitions, isNew: !found };
}

/** Returns the member's partitions. An expired lease still counts, since whoever takes its partitions removes it. */
export function heldShare(rows: Rows, member: Member): number[] | undefined {
  return storedLeases(rows, member).find((lease) => lease.member === member.id)?.partitions;
}

/** Renews the lease with the same share. It returns whether that is still fair, or undefined if the lease is gone. */
export function renewUnchanged(rows: Rows, member: Member): boolean | undefined {
  const leases = storedLeases(rows, member).filter((lease) => lease.member === member.id || isLive(lease));
  const own = leases.find((lease) => lease.member === member.id);
  if (!own) return undefined;
  own.renewedAt = Date.now();
  rows.putSync(keyOf(member), LogGroup.serialize({ leases }));
  return isFair(leases, own, member);
}

/** Gives up the member's lease. It never throws. */
export function leave(engine: Engine, member: Member): void {
  try {
    engine.write((rows) => {
      const leases = liveLeases(rows, member).filter((lease) => lease.member !== member.id);
      if (leases.length > 0) rows.putSync(keyOf(member), LogGroup.serialize({ leases }));
      else rows.removeSync(keyOf(member));
    });
  } catch {
    // The lease expires by itself.
  }
}
