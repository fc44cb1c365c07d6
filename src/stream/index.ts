export type { ConfluentChange, ConfluentConsumerOptions } from "./confluent/format.js";
export type { ConfluentWriter, ConfluentWriterOptions, MessageOptions } from "./confluent/writer.js";
export type { KeyCodec } from "./envelope/keys.js";
export { LogError, MessageError, StreamError } from "./errors.js";
export type { StreamEvent } from "./events.js";
export { openStoreWriter, type StoreWriter, type StoreWriterOptions } from "./real-time/writer.js";
export { writeRecords, type WriteRecordsOptions } from "./real-time/records.js";
export { kafkaLog, type KafkaLogOptions } from "./log/kafka/log.js";
export type { Log } from "./log/log.js";
export { openLog, type OpenLogOptions } from "./log/open.js";
export { prometheusListener } from "./metrics.js";
export { type FlushlessOptions, FlushlessProducer, type FlushlessStatus } from "./mirror/flushless-producer.js";
export { mirrorStore, type StoreMirrorOptions } from "./mirror/store.js";
export { mirrorTopic, type TopicMirrorOptions } from "./mirror/topic.js";
export { type DestinationFailure, DestinationsError } from "./push/destinations.js";
export type { PushReport } from "./push/guards.js";
export { RecordFile, type RecordFileOptions } from "./push/record-file.js";
export type { TaskOutcome } from "./push/lifecycle.js";
export type { PushTicket } from "./push/ticket.js";
export {
  abortPush,
  beginPush,
  type BeginPushOptions,
  finishPush,
  type FinishPushOptions,
  push,
  type PushOptions,
  pushTask,
  type PushTaskOptions,
  type PushTaskOutcome,
  waitForPush,
  type WaitForPushOptions,
  writeTask,
  type WriteTaskOptions,
} from "./pushes.js";
export type { ConsumerOptions, RawMessage } from "./read/consumer-options.js";
export type { Consumer } from "./read/consumer.js";
export type { Change } from "./read/envelope-format.js";
export { readStoreHealth, type StoreHealth, type StoreHealthOptions } from "./replica/health/health.js";
export { ingest, type IngestOptions } from "./replica/ingest.js";
export { openRawReplica, type RawReplica, type ReplicaSnapshot } from "./replica/raw-replica.js";
export type { StoredRecord } from "./replica/storage/storage.js";
export { PushRejectedError } from "./replica/outcome.js";
export { openReplica, type Replica } from "./replica/replica.js";
export { type ConfluentConsumer, openConsumer, openWriter } from "./service.js";
export type { Repair } from "./store/admin/repair.js";
export type { Rollback } from "./store/rollback.js";
export type { PushSize } from "./store/version-status.js";
export type { StoreStatus, StoreVersionStatus } from "./store/status.js";
export {
  createStore,
  type CreateStoreOptions,
  deleteStore,
  type DeleteStoreOptions,
  listStores,
  readStore,
  repairStores,
  rollbackStore,
  type RollbackStoreOptions,
  updateStore,
  type UpdateStoreOptions,
} from "./stores.js";
export type { Writer, WriterOptions } from "./write/writer.js";
