// The interface of a log: all that avrolve needs of Kafka or of a folder. test/stream/log/contract.ts tests each one.

/** A message's header. Headers keep their order, and a name may be any text and may repeat. */
export type Header = readonly [name: string, value: Uint8Array | null];

/** A message to append. Its bytes must not change until the append has settled. */
export interface Message {
  readonly key: Uint8Array | null;
  readonly value: Uint8Array | null;
  readonly headers: readonly Header[];
  /**
   * In milliseconds since 1970. If it is absent or -1, the log uses the time of the append. A Kafka topic can be
   * configured to do that always.
   */
  readonly timestamp?: number | undefined;
}

/** A message that was read from a log. Its bytes are never overwritten. */
export interface LoggedMessage extends Message {
  /** Offsets increase within a partition, and may have gaps. */
  readonly offset: number;
  /** It is -1 if the log has no timestamp for the message. */
  readonly timestamp: number;
}

/** Consecutive messages of one partition. */
export interface Batch {
  readonly partition: number;
  /** The list is empty if the reader has only skipped a gap in the offsets. */
  readonly messages: readonly LoggedMessage[];
  /** The offset at which to resume after this batch. It reaches `end` even if the partition ends in a gap. */
  readonly next: number;
  /** The partition's end offset when the batch was read. */
  readonly end: number;
}

/** The range of a partition's offsets, from `start` up to but not including `end`. */
export interface Extent {
  readonly start: number;
  readonly end: number;
}

export interface TopicSettings {
  readonly partitions: number;
  /** The size of the largest message to accept, counting its key, value and headers. */
  readonly maxMessageBytes: number;
}

/** Yields each partition's messages in order, and waits for more until it is stopped. Its read-ahead is bounded. */
export interface LogReader extends AsyncIterable<Batch> {
  /** Stops yielding batches of this partition until it is resumed. */
  pause(partition: number): void;
  resume(partition: number): void;
}

/** A consumer group's committed offset in a partition. */
export interface Committed {
  /** The offset at which the group resumes. */
  readonly offset: number;
  /** Up to 4,000 ASCII characters. A log may decline to store it, and it then reads as empty. */
  readonly metadata: string;
}

/**
 * Receives a group member's rebalances. Each `assigned` is followed by `revoking` or `lost` before the next `assigned`.
 * Nothing is called after `failed`, or once the member has left.
 */
export interface GroupListener {
  /** The member now owns these partitions. The list may be empty. */
  assigned(partitions: readonly number[]): void;
  /**
   * The group is about to rebalance. Until this resolves, the member stays alive and may commit, and no other member
   * gets its partitions, unless the rebalance times out. It must not reject.
   */
  revoking(): Promise<void>;
  /** Others may own the partitions by now. This can also happen during `revoking`. The member rejoins by itself. */
  lost(): void;
  /** The member has left for good: the log was closed, refused it or stayed unreachable, or the topic is gone. */
  failed(error: unknown): void;
}

/** A member of a consumer group. It stays alive in the background, however long its owner takes over a record. */
export interface GroupMember {
  /** Commits offsets. It stores nothing and resolves with false if the member no longer owns those partitions. */
  commit(offsets: ReadonlyMap<number, Committed>): Promise<boolean>;
  /** Leaves the group, so that other members get the partitions at once. It never rejects. */
  leave(): Promise<void>;
}

/**
 * A set of topics, in a Kafka cluster or in a folder. Get one from `openLog` or `kafkaLog`. A call that still fails
 * after retries rejects with a LogError.
 */
export interface Log {
  /** What error messages call the log: its folder, or its brokers' addresses. It contains no secret. */
  readonly name: string;
  /** Returns an id that is unique to this log, and is the same by whichever path or address the log is reached. */
  id(): Promise<string>;
  /** Creates a topic with unlimited retention. A topic that exists is left as it is. @internal */
  createTopic(topic: string, settings: TopicSettings): Promise<void>;
  /** Deletes a topic and its messages. It does nothing if there is no such topic. */
  deleteTopic(topic: string): Promise<void>;
  /**
   * Returns the topic's id, or undefined if there is no such topic. A topic that is deleted and recreated gets a new
   * id. Compare ids with `isSameTopic`, since Kafka before 2.8 has none. @internal
   */
  topicId(topic: string): Promise<string | undefined>;
  /**
   * Fails with LOG_REFUSED if the topic is compacted, or keeps messages for less than `millis`. With `onlyWarn` it
   * gives a warning instead. A log that never removes messages by itself lacks this method. @internal
   */
  checkRetention?(topic: string, millis: number, onlyWarn?: boolean): Promise<void>;
  /** Gives undefined if the topic's settings cannot be read. A log that never compacts lacks this method. @internal */
  isCompacted?(topic: string): Promise<boolean | undefined>;
  /** Returns each partition's range of offsets, or undefined if there is no such topic. @internal */
  extents(topic: string): Promise<Extent[] | undefined>;
  /** Lists the topics whose names have this prefix, in sorted order. @internal */
  topicsStartingWith(prefix: string): Promise<string[]>;
  /**
   * Removes the messages below the given offset in each listed partition, which then starts there. An offset at or
   * below the start does nothing, and one past the end is an error. The end does not move. @internal
   */
  trim(topic: string, before: ReadonlyMap<number, number>): Promise<void>;
  /**
   * Resolves once the messages are durable. Appends to a partition are stored in the order of the calls, even if they
   * are not awaited, though a retry may repeat messages. When one fails, so do those queued behind it, and any prefix
   * of their messages may have been stored. @internal
   */
  append(topic: string, partition: number, messages: readonly Message[]): Promise<void>;
  /**
   * Reads each partition in `from`, starting at that offset. The iteration ends without an error when `signal` aborts.
   * An offset outside the partition's extent, as after retention, is an error.
   *
   * The reader is bound to the topic with `topicId`, or else to the one that it finds first. It yields no batch of any
   * other, and fails with NO_SUCH_TOPIC once that topic is gone, even while idle. @internal
   */
  read(topic: string, from: ReadonlyMap<number, number>, signal?: AbortSignal, topicId?: string): LogReader;
  /**
   * Divides a topic's partitions among the group's live members, and yields this member's share whenever that changes.
   * A member that has stalled may learn late that its share has moved. It then yields an empty share first, even if it
   * gets the same partitions back. The member leaves when the iteration ends or `signal` aborts. @internal
   */
  join(topic: string, group: string, signal?: AbortSignal): AsyncIterable<readonly number[]>;
  /**
   * Joins the consumer group with exactly this name, whose other members may be other clients or may read other topics.
   * Unlike `join`, it revokes a partition before it reassigns it, so two members never work on one at once. @internal
   */
  subscribe(topic: string, group: string, listener: GroupListener): GroupMember;
  /** Returns the group's offset for each partition in which it has committed one. @internal */
  committed(topic: string, group: string): Promise<Map<number, Committed>>;
  /** Returns each partition's first offset with a timestamp of `time` or later, or else its end. @internal */
  offsetsAt(topic: string, time: number): Promise<number[]>;
  /** Waits for the appends in progress, and ends every reader and group membership. */
  close(): Promise<void>;
}
