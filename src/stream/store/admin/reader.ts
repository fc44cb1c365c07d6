// Reads the admin topic into a catalog. It starts from a snapshot if there is one, and refuses a topic with losses.
import { AdminOperation, type Restart } from "../../../generated/AdminOperation.js";
import { MessageError, StreamError } from "../../errors.js";
import { isSameTopic } from "../../log/checks.js";
import type { Log } from "../../log/log.js";
import { positionsIn, withoutOldProducers } from "../../read/checkpoint.js";
import { type Consumer, openConsumer } from "../../read/consumer.js";
import { ADMIN_TOPIC } from "../names.js";
import { Catalog, type Entry } from "../state/catalog.js";
import { AdminFaults } from "./faults.js";
import { loadAnySnapshot, loadSnapshot, saveSnapshot, type Snapshot, unpackSnapshot } from "./snapshots.js";

/** Whoever has read this many operations since the last snapshot writes the next. */
export const SNAPSHOT_EVERY = 128;
/** Each command is a new producer, so a snapshot keeps only the most recent ones. */
const REMEMBERED_PRODUCERS = 100;
const RESTORE_ADVICE =
  "It held the stores, so this process goes no further. Restore the log if you have a copy, check avrolve store status, and start the process again.";

/** Called for each operation that is read, with the reason if the operation did not apply. */
type Listener = (operation: AdminOperation, reason: string | undefined) => void;

export class AdminReader {
  catalog: Catalog;
  faultTracker = new AdminFaults();
  /** The topic's start offset when it was last checked. */
  start = 0;
  /** True if reading began at a snapshot, so the catalog has even the operations that the topic has lost. */
  isFromSnapshot = false;
  /** True if the snapshot ends before the topic now starts. Only a repair may use such a catalog. */
  hasGap = false;
  /** The last snapshot's stores that the topic knows nothing of, for example because the topic was deleted. */
  missingStores = new Map<string, Entry>();
  private readonly log: Log;
  private readonly logId: string;
  private topicId: string | undefined;
  /** A repair's restart operation replaces everything below this offset. */
  private wholeFrom = 0;
  private consumer: Consumer<AdminOperation> | undefined;
  private unsaved = 0;
  private trustsSnapshots = true;

  constructor(log: Log, logId: string) {
    this.log = log;
    this.logId = logId;
    this.catalog = new Catalog(logId);
  }

  get position(): number {
    return this.consumer ? positionsIn(this.consumer.checkpoint())[0]! : 0;
  }

  get hasLostHistory(): boolean {
    return this.start > this.wholeFrom || this.missingStores.size > 0;
  }

  /**
   * Reads to the end of the topic. `isStrict` costs one more request, and also detects a loss of what was already read.
   */
  async read(isStrict: boolean, listener?: Listener): Promise<void> {
    await this.readDespiteLoss(isStrict, listener);
    if (this.hasLostHistory) throw this.historyLostError();
    this.faultTracker.throwIfAny();
    if (this.unsaved >= SNAPSHOT_EVERY) await this.save();
  }

  /** Saves a snapshot. Call it only after a `read` that has succeeded. */
  async save(): Promise<void> {
    if (this.unsaved === 0) return;
    this.unsaved = 0;
    await saveSnapshot(this.log, this.snapshot());
  }

  /** Applies the operations that are there. The caller must check `hasLostHistory` and `faultTracker`. */
  async readDespiteLoss(isStrict: boolean, listener?: Listener): Promise<void> {
    if (this.topicId === undefined && !(await this.findTopic())) return;
    try {
      if (isStrict || !this.consumer) await this.checkTopic();
      await this.fold(listener);
    } catch (error) {
      if (!(error instanceof StreamError) || error instanceof MessageError) throw error;
      if (error.code === "LOG_UNAVAILABLE" || error.code === "LOG_CLOSED") throw error;
      await this.checkTopic();
      if (error.code !== "OFFSET_OUT_OF_RANGE") throw error;
      if (this.start <= this.position)
        throw this.historyLost("has lost operations that this process read", RESTORE_ADVICE);
      // The messages that remain may include a repair's restart operation.
      return this.readFromStart(listener);
    }
    // A snapshot forgets old producers, which can look like a fault, so confirm it from the topic's start.
    if (this.isFromSnapshot && this.faultTracker.faults.length > 0 && !this.hasLostHistory)
      await this.readFromStart(listener);
  }

  snapshot(): Snapshot {
    const checkpoint = withoutOldProducers(this.consumer!.checkpoint(), REMEMBERED_PRODUCERS);
    return { topicId: this.topicId!, checkpoint, wholeFrom: this.wholeFrom, catalog: this.catalog };
  }

  /**
   * Reads the topic again without snapshots. Until it is done, callers see the old catalog, never half of the new one.
   */
  private async readFromStart(listener?: Listener): Promise<void> {
    const fresh = new AdminReader(this.log, this.logId);
    fresh.trustsSnapshots = false;
    fresh.topicId = this.topicId;
    await fresh.readDespiteLoss(true, listener);
    Object.assign(this, fresh);
  }

  private async findTopic(): Promise<boolean> {
    this.topicId = await this.log.topicId(ADMIN_TOPIC);
    const last = this.topicId === undefined ? await loadAnySnapshot(this.log, this.logId) : undefined;
    // The log's first store may have been created between the two requests.
    if (last) this.topicId = await this.log.topicId(ADMIN_TOPIC);
    this.markStoresMissing(this.topicId === undefined ? last : undefined);
    return this.topicId !== undefined;
  }

  /** Counts the snapshot's stores as missing, until the topic shows their creation. */
  private markStoresMissing(snapshot: Snapshot | undefined): void {
    this.missingStores = new Map([...(snapshot?.catalog.all ?? [])].filter(([, { store }]) => store));
  }

  /** Counts a store as found. A topic that has its creation has its history, even if it is a copy with another id. */
  private markStoreFound({ storeName, issuedAt }: AdminOperation): void {
    const key = storeName.toLowerCase();
    if (this.missingStores.get(key)?.store?.createdAt.getTime() === issuedAt.getTime()) this.missingStores.delete(key);
  }

  private async checkTopic(): Promise<void> {
    const [topicId, extents] = await Promise.all([this.log.topicId(ADMIN_TOPIC), this.log.extents(ADMIN_TOPIC)]);
    if (topicId === undefined || !isSameTopic(topicId, this.topicId!) || !extents) {
      throw this.historyLost(
        `was deleted${topicId === undefined ? "" : " and made again"} while in use`,
        RESTORE_ADVICE,
      );
    }
    this.start = extents[0]!.start;
  }

  private async open(): Promise<Consumer<AdminOperation>> {
    const { log, logId } = this;
    const options = { follow: false, onFault: this.faultTracker.onFault };
    const snapshot = this.trustsSnapshots ? await loadSnapshot(log, logId, this.topicId!) : undefined;
    const resume = async ({ checkpoint, catalog }: Snapshot): Promise<Consumer<AdminOperation> | undefined> => {
      this.hasGap = positionsIn(checkpoint)[0]! < this.start;
      if (!this.hasGap) return openConsumer(log, ADMIN_TOPIC, AdminOperation, { ...options, checkpoint });
      this.catalog = catalog;
      return undefined;
    };
    const resumed = snapshot && (await resume(snapshot).catch(() => undefined));
    if (!snapshot || !resumed) {
      const last = this.trustsSnapshots && !this.hasGap ? await loadAnySnapshot(log, logId) : undefined;
      // If this same topic has lost its start, an old snapshot's stores may have been deleted in the lost part.
      this.markStoresMissing(
        last && (this.start === 0 || !isSameTopic(last.topicId, this.topicId!)) ? last : undefined,
      );
      return openConsumer(log, ADMIN_TOPIC, AdminOperation, options);
    }
    this.catalog = snapshot.catalog;
    this.wholeFrom = snapshot.wholeFrom;
    this.isFromSnapshot = true;
    return resumed;
  }

  private async fold(listener?: Listener): Promise<void> {
    this.consumer ??= await this.open();
    // An operation that this build cannot apply comes again in every later call.
    for await (const { key, value: operation } of this.consumer) {
      this.unsaved++;
      if (!operation) {
        this.faultTracker.onDelete(key);
        continue;
      }
      const reason = this.apply(operation);
      listener?.(operation, reason);
    }
  }

  private apply(operation: AdminOperation): string | undefined {
    const { change } = operation;
    const restart = change.type === "Extension" && change.value.kind === "restart" && change.value.restart;
    if (restart) return this.restart(restart);
    const reason = this.catalog.apply(operation);
    if (change.type === "CreateStore") this.markStoreFound(operation);
    return reason;
  }

  private restart({ start, end, snapshot }: Restart): string | undefined {
    if (start <= this.wholeFrom) return "The loss is repaired already.";
    try {
      this.catalog = unpackSnapshot(snapshot, this.logId).catalog;
    } catch (cause) {
      const problem = `This build cannot read the stores with which ${ADMIN_TOPIC} was repaired. Upgrade it.`;
      throw new StreamError("UNKNOWN_ADMIN_OPERATION", problem, { cause });
    }
    this.wholeFrom = Number(end);
    this.missingStores.clear();
    return undefined;
  }

  /** Makes the error for lost history. A repair asks for it without the advice to run a repair. */
  historyLostError({ withAdvice = true } = {}): StreamError {
    const isTrimmed = this.start > this.wholeFrom;
    const what = isTrimmed
      ? `has lost its messages before offset ${this.start}`
      : `was deleted${this.topicId === undefined ? "" : " and made again, or restored from an older copy"}`;
    const cause = isTrimmed
      ? "Retention or a deletion of records removed them, and the stores are made of them."
      : "The stores were made of its messages.";
    const first = isTrimmed ? "Set retention.ms and retention.bytes to -1 on the topic, and run" : "Run";
    const advice = `Do not create the stores again. ${first} avrolve store repair, which restores them from the last snapshot. To start afresh, repair first, and then remove each store with avrolve store delete.`;
    return this.historyLost(what, withAdvice ? `${cause} ${advice}` : cause);
  }

  private historyLost(what: string, advice: string): StreamError {
    return new StreamError("ADMIN_HISTORY_LOST", `The topic ${ADMIN_TOPIC} in ${this.log.name} ${what}. ${advice}`);
  }
}
