import type { PlantedBug } from "../planting.js";

export const PLANTED_BUGS: Readonly<Record<string, PlantedBug>> = {
  "a replica's checkpoint is committed ahead of its data": [
    "src/stream/replica/storage/lmdb-storage.ts",
    "commit(states: readonly PartitionState[]): void {",
    `commit(states) {
    for (const state of states) {
      const put = (rows) => this.states.put(rows, layout.checkpointKey(state.partition), state);
      this.seen.set(state.partition, this.engine.write(put));
    }`,
  ],
  "producers expire by the wall clock": [
    "src/stream/read/integrity.ts",
    "if (last.heardAt >= horizon) continue;",
    "if (last.sentAt >= Date.now() - this.maxAgeMillis) continue;",
  ],
  "records are counted before duplicates are dropped": [
    "src/stream/replica/partition/loader.ts",
    "let entry = reader.inspect(message);",
    `let entry = reader.inspect(message);
    if (entry.type === "duplicate" && message.key[0] === 0) {
      const tally = this.tallies.get(toHex(reader.envelopes.open(message).producerId));
      if (tally) tally.records++;
    }`,
  ],
  "a mirror's checkpoint is ahead of its acknowledgements": [
    "src/stream/mirror/copy.ts",
    "checkpoint?.position ?? reported",
    "sent",
  ],
  "a losing attempt's records are served": ["src/stream/replica/storage/lmdb-storage.ts", "if (isLost) continue;", ""],
  "a short push passes": [
    "src/stream/replica/partition/verdict.ts",
    "if (!short && total >= (expected ?? 0n))",
    "if (true)",
  ],
  "a new segment hides the loss of the last one's end": [
    "src/stream/read/integrity.ts",
    "lost = payload.value.previous.sequence - last.sequence",
    "lost = 0",
  ],
  "a writer goes on after a failed append": [
    "src/stream/write/outbox.ts",
    "this.fail(error);",
    "this.inFlight.delete(number); this.wake();",
  ],
  "followers ignore terms": [
    "src/stream/replica/partition/follower.ts",
    "return term === base.leaderTerm && producer === base.leaderProducer;",
    "return true;",
  ],
  "a snapshot has no producers": [
    "src/stream/replica/leader/relay.ts",
    "...reader.progress(), sourceLogId",
    "...reader.progress(), producers: [], sourceLogId",
  ],
  "a replay takes no notice of retention": [
    "src/stream/replica/leader/relay.ts",
    "if (this.gap === undefined) this.writePosition(position);",
    "if (true) this.writePosition(position);",
  ],
  "a leader takes a topic that was made again for the old one": [
    "src/stream/replica/leader/relay.ts",
    "topicId === topic.id && offset >= start",
    "offset >= start",
  ],
  "a retained version has no leader": [
    "src/stream/replica/decide.ts",
    "!roles.has(version) && canLead(situation, version)",
    "false",
  ],
  "a replica stays on a version that was rolled back": [
    "src/stream/replica/decide.ts",
    "isLive(current) && !current.rolledBack ?",
    "isLive(current) ?",
  ],
  "a version is served before its replay": [
    "src/stream/replica/partition/follower.ts",
    " && base.endOfReplayOffset !== null",
    "",
  ],
};
