/** A reader has finished a batch from one partition. The counts cover the time since that partition's last event. */
export interface ReadEvent {
  readonly type: "read";
  readonly topic: string;
  readonly partition: number;
  readonly records: number;
  readonly duplicates: number;
  /** How many optional messages were skipped because this build does not know their kind. */
  readonly skipped: number;
  /** How many times data was found to be missing, corrupt or unregistered. */
  readonly faults: number;
  /** How many offsets lie between the reader and the partition's end. */
  readonly lag: number;
}

/** A consumer's group has assigned it these partitions, in place of any that it had. */
export interface AssignedEvent {
  readonly type: "assigned";
  readonly topic: string;
  readonly group: string;
  readonly partitions: readonly number[];
}

/** A consumer's offset was outside its partition, so the consumer has moved as the option `outOfRange` says. */
export interface OutOfRangeEvent {
  readonly type: "outOfRange";
  readonly topic: string;
  readonly partition: number;
  readonly from: number;
  readonly to: number;
}

/** A consumer has copied an unreadable message to its dead-letter topic. The fields describe the original. */
export interface DeadLetterEvent {
  readonly type: "deadLetter";
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
  readonly code: string;
}

/** The log has acknowledged a batch of a writer's messages. */
export interface WrittenEvent {
  readonly type: "written";
  readonly topic: string;
  readonly partition: number;
  readonly messages: number;
  readonly bytes: number;
}

interface OfVersion {
  readonly store: string;
  readonly storeVersion: number;
}

/** A replica has verified one partition of a push, and has stored the result. */
export interface PartitionEvent extends OfVersion {
  readonly type: "partition";
  readonly partition: number;
  readonly phase: "READY" | "FAILED";
  /** How many records the winning task attempts wrote to the partition, not counting duplicates. */
  readonly records: number;
  /** The count that the end of the push stated. It is undefined if that message had no count, or never came. */
  readonly expectedRecords: number | undefined;
  /** How the two counts compare. A partition with a DEFICIT is READY only if the store's verification is off. */
  readonly counts: "VERIFIED" | "UNVERIFIED" | "DEFICIT" | undefined;
}

/** The replica serves this version. An ingest also sends this for the version that was served when it began. */
export interface ServingEvent extends OfVersion {
  readonly type: "serving";
}

/** A version that is newer than the served one has failed, and this replica will never serve it. */
export interface FailedEvent extends OfVersion {
  readonly type: "failed";
  readonly code: string;
  readonly message: string;
  /** This is true if the pusher gave up, as on a bad record, and false if a replica found the fault. */
  readonly aborted: boolean;
}

/** A version's data has been deleted from the replica's folder. */
export interface DroppedEvent extends OfVersion {
  readonly type: "dropped";
}

/** A member of a group has loaded its own partitions, and waits for these. It takes them over if their owner dies. */
export interface WaitingEvent extends OfVersion {
  readonly type: "waiting";
  readonly partitions: readonly number[];
}

/** This process has become the leader of a partition of a hybrid version. */
export interface LeadingEvent extends OfVersion {
  readonly type: "leading";
  readonly partition: number;
  readonly term: number;
}

/** The ingest was not given these source logs of a hybrid version, so it follows other leaders and cannot lead. */
export interface SourcesMissingEvent extends OfVersion {
  readonly type: "sourcesMissing";
  readonly logIds: readonly string[];
  readonly message: string;
}

/** An ingest that cannot lead has caught up with a hybrid push or a rollback, but no leader has made that ready. */
export interface LeaderlessEvent extends OfVersion {
  readonly type: "leaderless";
  readonly message: string;
}

/** Real-time writes were lost, damaged or unreadable. The replica continues with the later ones. */
export interface FaultEvent extends OfVersion {
  readonly type: "fault";
  readonly partition: number;
  readonly code: string;
  readonly message: string;
}

/**
 * Something failed and will be tried again. An ingest could not do its maintenance, such as retiring old versions; or a
 * following ingest or mirror could not reach a log; or a consumer could not reach its registry.
 */
export interface RetryEvent {
  readonly type: "retry";
  /** The name of the store, or of the plain topic that is mirrored or read. */
  readonly store: string;
  readonly error: Error;
}

/** A mirror has made a checkpoint. It sends this for each partition that has advanced or has messages in flight. */
export interface MirroredEvent {
  readonly type: "mirrored";
  readonly topic: string;
  readonly partition: number;
  /** How many messages the checkpoint has passed since the partition's last event. */
  readonly messages: number;
  /** How many messages have been sent that the checkpoint does not cover yet. */
  readonly inFlight: number;
  /** The destination has acknowledged every message before this offset of the source. */
  readonly checkpoint: number;
  /** The oldest message that the destination has not acknowledged, if there is one. */
  readonly oldest: { readonly offset: number; readonly ageMillis: number } | undefined;
  /** How many offsets lie between the checkpoint and the source's end. */
  readonly lag: number;
}

/** A mirror sends this every five seconds, even while a log is unreachable, and once more when it has caught up. */
export interface MirrorLagEvent {
  readonly type: "mirrorLag";
  /** The name of the store, or of the plain topic. */
  readonly name: string;
  /** When the source last answered. */
  readonly reachedSourceAt: Date;
  /** How many of the source's offsets had not been copied at that time. */
  readonly lagMessages: number;
  /** The copy has all that the source had at this time. For a plain topic it is null until such a time is known. */
  readonly completeAsOf: Date | null;
}

/** A mirror's destination has the whole of a push. If `failure` is set, the destination will never serve the push. */
export interface PushMirroredEvent extends OfVersion {
  readonly type: "pushMirrored";
  readonly failure: { readonly code: string; readonly message: string } | undefined;
}

/** The state of real-time writes in one partition of a hybrid version. */
export interface PartitionHealth {
  readonly partition: number;
  /** The host and process that last claimed leadership. If that process has died since, unrelayed writes build up. */
  readonly leader: string | null;
  readonly term: number;
  /** How many writes wait to be relayed. It is null if a source cannot be seen and none wait in the other sources. */
  readonly unrelayedWrites: number | null;
  /** When the oldest unrelayed write was sent, by its writer's clock. */
  readonly oldestUnrelayedAt: Date | null;
}

/** A following ingest sends this every two seconds, for as long as it can reach its logs. */
export interface HealthEvent {
  readonly type: "health";
  readonly store: string;
  /** The id of the replica's folder. */
  readonly replica: string;
  /** When the replica last reported to the store's log. */
  readonly reportedAt: Date | null;
  /** The replica's partitions of the served version. The list is empty unless that version is hybrid. */
  readonly partitions: readonly PartitionHealth[];
}

/** What the option `onEvent` receives. Ignore any type that you do not know, since a later release may add some. */
export type StreamEvent =
  | HealthEvent
  | MirroredEvent
  | MirrorLagEvent
  | PushMirroredEvent
  | ReadEvent
  | AssignedEvent
  | OutOfRangeEvent
  | DeadLetterEvent
  | WrittenEvent
  | PartitionEvent
  | ServingEvent
  | FailedEvent
  | DroppedEvent
  | WaitingEvent
  | LeadingEvent
  | SourcesMissingEvent
  | LeaderlessEvent
  | FaultEvent
  | RetryEvent;

export type EventListener = (event: StreamEvent) => void;
