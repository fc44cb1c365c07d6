import { expect, test } from "@jest/globals";
import { seal } from "../../src/stream/envelope/envelope.js";
import { messageKey, RECORD } from "../../src/stream/envelope/keys.js";
import { createStore, ingest, openLog, openStoreWriter, push, updateStore } from "../../src/stream/index.js";
import { ReplicaFolder } from "../../src/stream/replica/storage/folder.js";
import { dumped, start } from "../cli/ingest-support.js";
import { Item, watchingReads } from "../stream/hybrid/support.js";
import { byId, items, keys, SCHEMA, until, values } from "../stream/replica/support.js";
import { altered } from "../support/altered.js";
import { project } from "../support/project.js";
import { useBroker } from "./broker.js";

const broker = useBroker();

async function withStore(name, partitions, work) {
  const location = `${broker().location}?session.timeout.ms=6000`;
  const log = await openLog(location);
  const { folder, path } = project();
  try {
    await createStore(log, name, { schema: SCHEMA, partitions, hybrid: { rewindMillis: 3_600_000 } });
    await push(log, name, items(100), { key: "id" });
    const dump = async (data) => dumped((await start(folder, "dump", name, "--data", data).ended).stdout);
    await work({ log, path, dump, online: (...args) => start(folder, ...args, "--log", location) });
  } finally {
    await log.close();
  }
}

test("a leader is killed in mid-stream, and nothing is lost or repeated", () =>
  withStore("killed", 2, async ({ log, path, dump, online }) => {
    const leader = online("ingest", "killed", "--follow", "--data", "first");
    await until(() => leader.output.stdout.includes("v1"));
    const writer = await openStoreWriter(log, "killed", Item);
    const written = [];
    const writeMore = async () => {
      for (const record of items(500, `${written.length}`, written.length / 2)) {
        written.push(record);
        await writer.put(record);
      }
      await writer.flush();
    };
    while ((await log.extents("avrolve.killed.v1"))[0].end < 2000) await writeMore();
    const writing = writeMore();
    leader.child.kill("SIGKILL");
    await writing.then(writeMore);
    await writer.close();

    const events = [];
    await ingest(log, "killed", path("second"), { onEvent: (event) => events.push(event) });
    const takeovers = events.filter(({ type, term }) => type === "leading" && term > 1);
    expect(new Set(takeovers.map(({ partition }) => partition))).toEqual(new Set([0, 1]));
    const applied = events.filter(({ type, topic }) => type === "read" && topic.endsWith(".v1"));
    expect(applied.reduce((sum, { records }) => sum + records, 0)).toBe(100 + written.length);
    expect(await online("ingest", "killed", "--data", "first").ended).toMatchObject({ status: 0 });
    expect(await Promise.all([dump("first"), dump("second")])).toEqual([byId(written), byId(written)]);
  }));

test("a snapshot of over 1 MB is restored by a leader that has nothing but the version topic", () =>
  withStore("crowded", 1, async ({ log, path, dump, online }) => {
    const topic = "avrolve.crowded.rt";
    const [key, sentAt] = [messageKey(RECORD, keys.encode("a")), new Date()];
    const [old, newer] = ["old", "new"].map((text) => values.encode({ id: "a", text }));
    // One message from each of many producers.
    const messages = Array.from({ length: 42_000 }, (_, index) => {
      const producerId = Buffer.from(`${index}`.padStart(16));
      const payload = { type: "Put", value: { valueSchemaVersion: 1, value: index < 41_999 ? old : newer } };
      return {
        key,
        value: seal(key, { producerId, segment: 0, sequence: 0, sentAt, payload, relay: null }),
        headers: [],
      };
    });
    const bytes = messages.reduce((sum, { key, value }) => sum + key.length + value.length, 0);
    await updateStore(log, "crowded", { hybrid: { snapshotsEnabled: true, snapshotIntervalBytes: bytes } });
    await (await openStoreWriter(log, "crowded", Item)).close();
    await log.append(topic, 0, messages);
    expect(await online("ingest", "crowded", "--data", "first").ended).toMatchObject({ status: 0 });

    await log.append(topic, 0, messages.slice(0, 2));
    const reads = [];
    await ingest(altered(log, watchingReads(log, topic, reads)), "crowded", path("second"));
    expect(reads).toEqual([{ from: messages.length, messages: 2 }]);
    expect(await dump("second")).toMatchObject({ a: "new" });
    const folder = await ReplicaFolder.open(path("second"), false);
    const data = await folder.openVersion("crowded", folder.served("crowded"), false);
    expect(data.storage().snapshot(0, await log.id()).length).toBeGreaterThan(2 ** 20);
    data.close();
    folder.close();
  }));
