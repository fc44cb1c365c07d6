import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { compileCodec } from "../../../src/codec/compile.js";
import { PartitionStateHistory } from "../../../src/generated/PartitionState.history.js";
import { PartitionState } from "../../../src/generated/PartitionState.js";
import { LogError } from "../../../src/stream/index.js";
import { Engine } from "../../../src/stream/log/engine.js";
import { loadPartitions } from "../../../src/stream/replica/partition/loader.js";
import { ReplicaFolder } from "../../../src/stream/replica/storage/folder.js";
import { LmdbStorage } from "../../../src/stream/replica/storage/lmdb-storage.js";
import { bucketOf, checkpointKey, readRecord, recordKey } from "../../../src/stream/replica/storage/rows.js";
import { CheckpointMoved } from "../../../src/stream/replica/storage/storage.js";
import { schemaKey } from "../../../src/stream/replica/storage/versioned-rows.js";
import { ADMIN_TOPIC } from "../../../src/stream/store/names.js";
import { altered } from "../../support/altered.js";
import { metaOf } from "../meta.js";
import { byId, intercepted, items, nowhere, until, world } from "./support.js";

/** Replaces partition 0's checkpoint, as another build would have written it. */
async function rewrite(w, change) {
  const [name] = readdirSync(join(w.data, "versions"));
  const options = { kind: "version", format: 2, create: false, binaryKeys: true };
  const engine = await Engine.open(join(w.data, "versions", name), options);
  engine.write((rows) =>
    rows.putSync(checkpointKey(0), change(PartitionState.deserialize(rows.get(checkpointKey(0))), rows)),
  );
  engine.close();
}

function writtenAt(version, schema, state) {
  return Buffer.concat([Buffer.from([PartitionState.magicByte, version]), compileCodec(schema).encode(state)]);
}

/** Loads version 1 on real storage, which `wrap` may get in the way of. */
async function load(w, wrap, log = w.log) {
  const store = await metaOf(w.log, "items");
  const [version] = store.versions;
  const folder = await ReplicaFolder.open(w.data, true);
  const data = await folder.openVersion("items", version, true);
  const extents = await w.log.extents("avrolve.items.v1");
  const partitions = extents.map((_, partition) => partition);
  try {
    const storage = wrap(data.storage());
    await loadPartitions({ log, store, version, storage, partitions, extents, currentStore: async () => store });
    return data.states();
  } finally {
    data.close();
    folder.close();
  }
}

test("a crash before or after any write loses nothing and counts nothing twice", async () => {
  const w = await world();
  const push = await w.begin();
  const records = [...items(12, "first"), { id: "big", text: "x".repeat(4000) }, ...items(6, "second")];
  const winner = await push.write(records, push.producer(w.log, { maxMessageBytes: 1024 }));
  await push.write(items(3, "lost"));
  await push.finish([winner]);
  // A message at a time, so that checkpoints fall everywhere, between a value's chunks too.
  const oneByOne = altered(w.log, {
    read(...args) {
      const reader = w.log.read(...args);
      async function* batches() {
        for await (const batch of reader) {
          for (const message of batch.messages) yield { ...batch, messages: [message], next: message.offset + 1 };
        }
      }
      return { ...reader, [Symbol.asyncIterator]: batches };
    },
  });
  const crash = new Error("crash");
  let crashes = 0;
  const crashing = (storage) => {
    const write = (name) => (argument) => {
      if (crashes++ % 2 === 1) storage[name](argument);
      throw crash;
    };
    return altered(storage, { isFull: true, commit: write("commit"), settle: write("settle") });
  };
  let states;
  while (!states) states = await load(w, crashing, oneByOne).catch((error) => void expect(error).toBe(crash));
  expect(crashes).toBeGreaterThan(60);
  expect(states[0].batchPushRecordCount + states[1].batchPushRecordCount).toBe(22n);
  expect(states).toMatchObject(Array(2).fill({ phase: "READY", countVerdict: "VERIFIED", duplicateCount: 0n }));
  await w.ingest();
  expect(await w.contents()).toEqual(byId(records));
});

test("a process that stalls and wakes commits nothing over another's work", async () => {
  const w = await world(1);
  const push = await w.begin();
  const producer = await push.write(items(5, "old"));
  const overtake = async () => {
    await push.finish([await push.write(items(5, "new"), producer)]);
    await load(w, (storage) => storage);
  };
  await expect(load(w, (storage) => storage, intercepted(w.log, overtake))).rejects.toThrow(CheckpointMoved);
  await w.ingest();
  expect((await w.version(1)).reports).toMatchObject([{ recordCount: 10n }]);
  expect(await w.contents()).toEqual(byId(items(5, "new")));
});

test("settling keeps each key's last write, wherever it is cut short or overtaken", async () => {
  const engine = await Engine.open(join((await world()).root, "v"), {
    kind: "version",
    format: 2,
    create: true,
    binaryKeys: true,
  });
  const key = Buffer.from("k");
  const state = PartitionState.create({ storeName: "items", storeVersion: 1, partition: 0 });
  const stagingOn = (on) => {
    const staging = new LmdbStorage(on, 1);
    staging.checkpoint(0);
    return staging;
  };
  const stage = (staging, from, to) => {
    for (let at = from; at < to; at++) {
      staging.stage({ partition: 0, producer: 0, key, put: { valueVersion: 1, value: Buffer.from(`${at}`) } });
      staging.commit([{ ...state, position: BigInt(at) }]);
    }
  };
  const first = stagingOn(engine);
  stage(first, 0, 110);
  // It fills a transaction, and a record in a later bucket is left for the next.
  const [large, last] = items(50)
    .map(({ id }) => Buffer.from(id))
    .filter((each) => bucketOf(each, 1) > bucketOf(key, 1))
    .sort((a, b) => bucketOf(a, 1) - bucketOf(b, 1));
  for (const each of [large, last])
    first.stage({ partition: 0, producer: 0, key: each, put: { valueVersion: 1, value: Buffer.alloc(3_000_000) } });
  first.commit([{ ...state, position: 110n }]);
  const ready = { ...state, phase: "READY" };
  const crashing = altered(engine, { write: (change) => engine.write((rows) => (change(rows), fail())) });
  const fail = () => {
    throw new Error("crash");
  };
  expect(() => stagingOn(crashing).settle(ready)).toThrow("crash");
  const overtaken = stagingOn(engine);
  const value = () =>
    readRecord(
      recordKey(key, 1),
      engine.read((rows) => rows.get(recordKey(key, 1))),
    ).value.toString();
  expect([stagingOn(engine).settle(ready), value()]).toEqual([false, "109"]);
  const stalled = stagingOn(engine);
  expect([overtaken.settle(ready), value()]).toEqual([true, "109"]);
  expect(() => stalled.settle(ready)).toThrow(CheckpointMoved);
  engine.close();
});

test("two ingests on one folder agree", async () => {
  const w = await world(3);
  await w.push(items(3000));
  await Promise.all([w.ingest(), w.ingest()]);
  expect((await w.version(1)).reports.reduce((sum, { recordCount }) => sum + recordCount, 0n)).toBe(3000n);
  expect(await w.contents()).toEqual(byId(items(3000)));
});

test("the position is saved from the first message on, even with no producer remembered", async () => {
  const w = await world(1);
  const push = await w.begin();
  await w.ingest();
  await rewrite(w, (state) => PartitionState.serialize({ ...state, producers: [] }));
  await push.finish([await push.write(items(2))]);
  const starts = [];
  await w.ingest({ log: intercepted(w.log, (_, from) => void starts.push(from.get(0))) });
  expect(starts).toEqual([3]);
});

test.each([
  [1, true],
  [2, true],
  [2, false],
])("a mid-push checkpoint of version %i, without counts, is recounted (whole: %s)", async (version, isWhole) => {
  const w = await world(1);
  const push = await w.begin(2);
  const first = await push.write(items(5, "old"));
  await w.ingest();
  await rewrite(w, (state) => writtenAt(version, PartitionStateHistory.schema(version), state));
  await push.write(items(2, "new"), first);
  await push.finish([first, await push.write(items(1, "a", 5), push.producer(isWhole ? w.log : nowhere))]);
  await w.ingest().catch(() => undefined);
  const expected = isWhole ? { phase: "READY", recordCount: 8n } : { phase: "FAILED", recordCount: 7n };
  expect((await w.version(1)).reports).toMatchObject([expected]);
  if (isWhole) expect(await w.contents()).toEqual(byId([...items(5, "old"), ...items(2, "new"), ...items(1, "a", 5)]));
});

test("a partition that was ready before counts existed stays ready, as unverified", async () => {
  const w = await world(1);
  await w.push(items(3));
  await load(w, (storage) => storage);
  await rewrite(w, (state) => writtenAt(2, PartitionStateHistory.schema(2), state));
  await w.ingest();
  expect(w.eventsOf("read")).toEqual([]);
  expect((await w.version(1)).reports).toMatchObject([
    { phase: "READY", countVerdict: "UNVERIFIED", recordCount: null },
  ]);
});

test("after a rollback, a newer checkpoint resumes by the schema that was kept beside it", async () => {
  const w = await world(1);
  const push = await w.begin();
  const producer = await push.write(items(5));
  await w.ingest();
  const newer = JSON.parse(PartitionState.schema);
  newer.fields.unshift({ name: "novelty", type: "string", default: "" });
  await rewrite(w, (state, rows) => {
    expect(rows.get(schemaKey(PartitionState.serialize(state))).toString()).toContain("batchPushRecordCount");
    const bytes = writtenAt(99, JSON.stringify(newer), { ...state, novelty: "yes" });
    rows.putSync(schemaKey(bytes), Buffer.from(JSON.stringify(newer)));
    return bytes;
  });
  await push.finish([await push.write(items(2, "a", 5), producer)]);
  await w.ingest();
  expect(w.eventsOf("read").map(({ records }) => records)).toEqual([5, 2]);
  expect(w.eventsOf("partition")).toMatchObject([{ records: 7, counts: "VERIFIED" }]);
});

test("a report that was lost is sent after a restart, without loading again", async () => {
  const w = await world();
  await w.push(items(10));
  const append = (topic) => Promise.reject(new LogError("LOG_UNAVAILABLE", `${topic} is out of reach.`));
  await expect(w.ingest({ log: altered(w.log, { append }) })).rejects.toThrow(ADMIN_TOPIC);
  await expect((await w.open()).get("k0")).rejects.toMatchObject({ code: "NOTHING_SERVED" });
  w.events.length = 0;
  await w.ingest();
  expect(w.events).toEqual([{ type: "serving", store: "items", storeVersion: 1 }]);
  expect((await w.version(1)).status).toBe("READY");
});

test("a lost log is an error, or with follow a retry, and never a verdict", async () => {
  const w = await world();
  await w.push(items(10));
  let outages = 2;
  const log = intercepted(w.log, () => {
    if (outages-- > 0) throw new LogError("LOG_UNAVAILABLE", "The broker is gone.");
  });
  await expect(w.ingest({ log })).rejects.toMatchObject({ code: "LOG_UNAVAILABLE" });
  expect(await w.version(1)).toMatchObject({ status: "PUSHED", reports: [] });
  w.follow({ log });
  await until(() => w.eventsOf("serving").length > 0);
  expect(w.eventsOf("retry")).toHaveLength(1);
  expect(await w.contents()).toEqual(byId(items(10)));
});
