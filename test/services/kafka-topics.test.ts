// Topics that others made or altered, and clusters that have rules, defaults or several brokers.
import { randomUUID } from "node:crypto";
import { afterAll, describe, expect, test } from "@jest/globals";
import { Kafka, logLevel } from "kafkajs";
import { Broker } from "../../scripts/kafka/broker.js";
import { AdminOperation } from "../../src/generated/AdminOperation.js";
import { LogTopic } from "../../src/generated/LogTopic.js";
import {
  createStore,
  mirrorTopic,
  openConsumer,
  openLog,
  openWriter,
  push,
  readStore,
} from "../../src/stream/index.js";
import { checkpointTopic } from "../../src/stream/mirror/checkpoints.js";
import { SNAPSHOT_EVERY } from "../../src/stream/store/admin/reader.js";
import { createTopic, requireRetention } from "../../src/stream/topics.js";
import { openWriter as openOwnWriter } from "../../src/stream/write/writer.js";
import { closedAfterEach, coded, message, readToEnd, SETTINGS, start, until } from "../stream/log/contract.js";
import { following, numbered } from "../stream/mirror/support.js";
import { newLog, users, userWith } from "../stream/store/support.js";
import { project } from "../support/project.js";
import { useBroker } from "./broker.js";

const DAY = 86_400_000;
const AUTHORIZER = {
  "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
  "allow.everyone.if.no.acl.found": "true",
};
const broker = useBroker(() => ({
  plugins: ["test/services/kafka/NamedPolicy.java"],
  settings: { ...AUTHORIZER, "create.topic.policy.class.name": "NamedPolicy", "broker.session.timeout.ms": 4000 },
}));

const warnings = [];
const open = closedAfterEach((query = "replication.factor=1", at = broker()) => {
  warnings.length = 0;
  return openLog(`${at.location}?${query}`, { onWarning: (warning) => warnings.push(warning) });
});
const refusal = (text) => ({ ...coded("LOG_REFUSED"), message: expect.stringContaining(text) });
const named = (rules = "topic") => `${rules}-${randomUUID()}`;
const entriesOf = (config) => Object.entries(config).map(([name, value]) => ({ name, value: String(value) }));

async function withAdmin(work, at = broker()) {
  const admin = new Kafka({ brokers: [at.addresses.PLAINTEXT], logLevel: logLevel.NOTHING }).admin();
  await admin.connect();
  return work(admin).finally(() => admin.disconnect());
}

/** With `own`, only what the topic sets for itself. */
const configOf = (topic, own = false) =>
  withAdmin(async (admin) => {
    const [{ configEntries }] = (await admin.describeConfigs({ resources: [{ type: 2, name: topic }] })).resources;
    const entries = configEntries.filter(({ configSource }) => !own || configSource === 1);
    return Object.fromEntries(entries.map((each) => [each.configName, each.configValue]));
  });

const replicasOf = (topic) =>
  withAdmin(async (admin) => (await admin.fetchTopicMetadata({ topics: [topic] })).topics[0].partitions[0].replicas);

async function byHand(log, topic, config = {}, numPartitions = 1) {
  const topics = [{ topic, numPartitions, configEntries: entriesOf(config) }];
  await withAdmin((admin) => admin.createTopics({ topics, waitForLeaders: false }));
  await until(() => log.extents(topic));
  return topic;
}

async function alter(topic, config) {
  await withAdmin((admin) =>
    admin.alterConfigs({ resources: [{ type: 2, name: topic, configEntries: entriesOf(config) }] }),
  );
  await until(async () => {
    const now = await configOf(topic);
    return Object.entries(config).every(([name, value]) => now[name] === String(value));
  });
}

/** Does as the command in the error says. */
async function mend({ message }) {
  const [, topic, settings] = /kafka-configs --bootstrap-server 127.* --entity-name (\S+) --add-config (\S+)$/.exec(
    message,
  );
  await alter(topic, {
    ...(await configOf(topic, true)),
    ...Object.fromEntries(settings.split(",").map((each) => each.split("="))),
  });
}

/** Allows all on the topic but that. */
async function deny(topic, operation) {
  const on = { resourceType: 2, resourceName: topic, resourcePatternType: 3, principal: "User:*", host: "*" };
  const acl = [
    { ...on, operation: 2, permissionType: 3 },
    { ...on, operation, permissionType: 2 },
  ];
  await withAdmin((admin) => admin.createAcls({ acl }));
}
const [DELETE, DESCRIBE_CONFIGS] = [6, 10];

describe("retention", () => {
  const store = { schema: userWith(), partitions: 1 };
  const failure = (work) => work.then(() => undefined).catch((error) => error);

  test("an admin topic that expires takes no store until it is mended", async () => {
    const log = await open();
    await byHand(log, "avrolve.admin");
    const error = await failure(createStore(log, "users", store));
    expect(error).toMatchObject(refusal("retention.ms=604800000"));
    expect(await log.extents("avrolve.admin")).toEqual([{ start: 0, end: 0 }]);
    await mend(error);
    await createStore(log, "users", store);
  });

  test("on one that was altered, stores are read with a warning, and nothing is written", async () => {
    const [log, { run }] = [await open(), project()];
    await alter("avrolve.admin", { "cleanup.policy": "compact", "retention.bytes": 10 ** 9 });
    await readStore(log, "users");
    await readStore(log, "users");
    const command = "--add-config cleanup.policy=delete,retention.ms=-1,retention.bytes=-1";
    expect(warnings).toEqual([expect.stringContaining(command)]);
    const { status, stderr } = run("store", "status", "users", "--log", broker().location);
    expect([status, stderr]).toEqual([0, expect.stringContaining(command)]);
    const refused = run("store", "update", "users", "--retain", "3", "--log", broker().location);
    expect([refused.status, ...refused.stderr.trimEnd().split("\n")]).toEqual([
      2,
      `warning: ${warnings[0]}`,
      expect.stringMatching(/^LOG_REFUSED: .*the warning above/),
    ]);
    const error = await failure(push(log, "users", users(1), { key: "id" }));
    expect(error).toMatchObject(refusal(command));
    await mend(error);
  });

  test("a version's topic that expires takes no push", async () => {
    const log = await open();
    await byHand(log, "avrolve.users.v1");
    await expect(push(log, "users", users(1), { key: "id" })).rejects.toMatchObject({
      message: expect.stringContaining("--entity-name avrolve.users.v1 --add-config retention.ms=-1"),
    });
    expect(await log.extents("avrolve.users.v1")).toEqual([{ start: 0, end: 0 }]);
  });

  test("an admin topic that has lost its beginning is reported as that, not as a missing store", async () => {
    const [log, { run }] = [await open(), project()];
    const [{ end }] = await log.extents("avrolve.admin");
    await log.trim("avrolve.admin", start(end));
    await expect(readStore(log, "users")).rejects.toMatchObject({ code: "ADMIN_HISTORY_LOST" });
    await expect(createStore(log, "users", store)).rejects.toMatchObject({ code: "ADMIN_HISTORY_LOST" });
    const { status, stderr } = run("store", "status", "users", "--log", broker().location);
    expect(status).not.toBe(0);
    expect(stderr).toMatch(new RegExp(`lost its messages before offset ${end}.*avrolve store repair`));
    await log.deleteTopic("avrolve.admin");
  });

  test("one that was deleted is repaired from its snapshot", async () => {
    const [log, { run }] = [await open(), project()];
    await expect(readStore(log, "users")).rejects.toMatchObject({ code: "ADMIN_HISTORY_LOST" });
    expect(run("store", "repair", "--skip", "--log", broker().location).status).toBe(0);
    expect((await readStore(log, "users")).name).toBe("users");
    await log.deleteTopic("avrolve.admin");
  });

  test("snapshots that expire are written with a warning", async () => {
    const log = await open();
    // The tests before this one have made it as avrolve does.
    await log.deleteTopic("avrolve.admin-snapshots");
    const topic = await byHand(log, "avrolve.admin-snapshots");
    await createStore(log, "busy", store);
    const writer = await openOwnWriter(log, "avrolve.admin", AdminOperation);
    const change = { type: "CompletePush", value: { storeVersion: 1, pushId: randomUUID() } };
    for (let count = 0; count < SNAPSHOT_EVERY; count++) {
      const operation = { operationId: randomUUID(), issuedAt: new Date(), storeName: "busy", change };
      await writer.put("busy", AdminOperation.create(operation));
    }
    await writer.close();
    await readStore(log, "busy");
    expect(warnings).toEqual([expect.stringContaining(`--entity-name ${topic} --add-config retention.ms=-1`)]);
    // One for the new store, and one for the operations.
    expect(await log.extents(topic)).toEqual([{ start: 0, end: 2 }]);
  });

  test("a plain topic may expire, but not be compacted, unless it is a mirror's source", async () => {
    const log = await open();
    const topic = await byHand(log, named());
    await (await openWriter(log, topic, LogTopic)).close();
    await openConsumer(log, topic, LogTopic);
    await alter(topic, { "cleanup.policy": "compact,delete" });
    for (const use of [openWriter, openConsumer]) {
      await expect(use(log, topic, LogTopic)).rejects.toMatchObject(refusal("--add-config cleanup.policy=delete"));
    }
    await log.append(topic, 0, numbered(3));
    const copy = await newLog();
    await mirrorTopic(log, copy, topic);
    expect(await copy.extents(topic)).toEqual(await log.extents(topic));
  });

  test("a log tells whether a topic is compacted, unless its settings are hidden", async () => {
    const log = await open();
    const topic = await byHand(log, named());
    expect(await log.isCompacted(topic)).toBe(false);
    await alter(topic, { "cleanup.policy": "compact,delete" });
    expect(await log.isCompacted(topic)).toBe(true);
    await deny(topic, DESCRIBE_CONFIGS);
    await until(async () => (await log.isCompacted(topic)) === undefined);
  });

  test("a mirror's checkpoints may not expire", async () => {
    const [from, to, topic] = [await newLog(), await open(), named()];
    await from.createTopic(topic, SETTINGS);
    await mirrorTopic(from, to, topic);
    await alter(checkpointTopic(await from.id(), `topic ${topic}`), { "retention.ms": DAY });
    await expect(mirrorTopic(from, to, topic)).rejects.toMatchObject(refusal("--add-config retention.ms=-1"));
  });

  test("a time is asked for exactly, and a huge one is for ever", async () => {
    const log = await open();
    const topic = await byHand(log, `avrolve.${named()}.rt`, { "retention.ms": DAY });
    await requireRetention(log, topic);
    await requireRetention(log, topic, DAY);
    await expect(requireRetention(log, topic, DAY + 1)).rejects.toMatchObject(refusal(`retention.ms=${DAY + 1}`));
    await alter(topic, { "retention.ms": 2n ** 63n - 1n });
    await requireRetention(log, topic, Infinity);
  });

  test("a client that may not describe a topic's settings goes on, and one that may not trim is refused", async () => {
    const log = await open();
    const topic = await byHand(log, `avrolve.${named()}.v1`);
    await deny(topic, DESCRIBE_CONFIGS);
    await deny(topic, DELETE);
    await until(async () => !(await failure(createTopic(log, topic, 1))));
    await log.append(topic, 0, [message("a")]);
    await until(
      async () => (
        await log.append(topic, 0, [message("a")]),
        failure(log.extents(topic).then(([{ end }]) => log.trim(topic, start(end))))
      ),
    );
    await expect(log.trim(topic, start((await log.extents(topic))[0].end))).rejects.toMatchObject(refusal("authoriz"));
  });
});

describe("a topic that is made again with the same messages", () => {
  async function written() {
    const [log, topic] = [await open(), named()];
    const writer = await openWriter(log, topic, LogTopic, { partitions: 1 });
    await writer.put("a", { id: randomUUID(), partitions: 1, maxMessageBytes: 1 });
    await writer.close();
    const messages = await readToEnd(log, topic);
    const makeAgain = async () => {
      await log.createTopic(topic, SETTINGS);
      await log.append(topic, 0, messages);
    };
    return { log, topic, makeAgain };
  }

  test("fails a consumer that is iterated again, and its checkpoint", async () => {
    const { log, topic, makeAgain } = await written();
    const consumer = await openConsumer(log, topic, LogTopic, { follow: false });
    for await (const { key } of consumer) expect(key).toBe("a");
    const checkpoint = consumer.checkpoint();
    await openConsumer(log, topic, LogTopic, { checkpoint });
    await log.deleteTopic(topic);
    await makeAgain();
    await expect(consumer[Symbol.asyncIterator]().next()).rejects.toMatchObject(coded("NO_SUCH_TOPIC"));
    await expect(openConsumer(log, topic, LogTopic, { checkpoint })).rejects.toMatchObject({ code: "BAD_CHECKPOINT" });
  });

  test("fails a mirror that follows, and the command never says that it has caught up", async () => {
    const [{ log, topic, makeAgain }, { run }] = [await written(), project()];
    const mirror = () => run("mirror", "--topic", topic, "--from", broker().location, "--to", "copy");
    expect(mirror()).toMatchObject({ status: 0, stdout: expect.stringContaining("caught up") });
    const { events, done } = following(mirrorTopic, log, await newLog(), topic);
    const ended = done.catch((error) => error);
    await until(() => events.length > 0);
    await log.deleteTopic(topic);
    const gone = mirror();
    await makeAgain();
    expect(await ended).toMatchObject(coded("NO_SUCH_TOPIC"));
    for (const [{ status, stdout, stderr }, problem] of [
      [gone, "has no topic"],
      [mirror(), "made again"],
    ]) {
      expect([status > 0, stderr]).toEqual([true, expect.stringContaining(problem)]);
      expect(stdout).not.toContain("caught up");
    }
  });
});

describe("a cluster's policy", () => {
  test.each(["plain", "terse"])("gets only the settings that it refuses left out: %s", async (manner) => {
    const topic = named(`${manner}-no-unclean.leader.election.enable-no-min.insync.replicas-no-retention.bytes`);
    await (await open()).createTopic(topic, SETTINGS);
    expect(await configOf(topic, true)).toEqual({
      "cleanup.policy": "delete",
      "compression.type": "producer",
      "max.message.bytes": "100256",
      "retention.ms": "-1",
    });
    expect(warnings).toEqual([]);
  });

  test("may demand one setting and refuse another, and a weaker default is told", async () => {
    const topic = named("needs-compression-no-max.message.bytes");
    await (await open()).createTopic(topic, { partitions: 1, maxMessageBytes: 5_000_000 });
    expect(warnings).toEqual([expect.stringContaining("new topics get max.message.bytes=1048588")]);
  });

  test("that limits retention is followed only when the operator says so", async () => {
    const [log, topic] = [await open(), `avrolve.${named("capped")}.v1`];
    await expect(createTopic(log, topic, 1)).rejects.toMatchObject(refusal("Set topic.config.retention.ms"));
    expect(await log.extents(topic)).toBeUndefined();
    const { path, write } = project();
    write({ "client.properties": `topic.config.retention.ms=${30 * DAY}\ntopic.config.compression.type=\n` });
    await createTopic(await open(`config=${path("client.properties")}&topic.config.segment.ms=${DAY}`), topic, 1);
    const config = await configOf(topic, true);
    expect(config).toMatchObject({ "retention.ms": `${30 * DAY}`, "segment.ms": `${DAY}` });
    expect(Object.keys(config)).not.toContain("compression.type");
    await expect(requireRetention(log, topic)).rejects.toMatchObject(coded("LOG_REFUSED"));
  });

  test("that hides its defaults is not trusted with retention", async () => {
    const [log, topic] = [await open(), named("no-retention.bytes")];
    await deny(topic, DESCRIBE_CONFIGS);
    await expect(log.createTopic(topic, SETTINGS)).rejects.toMatchObject(refusal("does not tell its own"));
  });

  test("is quoted where nothing meets it, and the operator's settings are never left out", async () => {
    await expect((await open()).createTopic(named("forbidden"), SETTINGS)).rejects.toMatchObject(
      refusal("name is taken"),
    );
    const log = await open("min.insync.replicas=1");
    const creating = log.createTopic(named("no-min.insync.replicas"), SETTINGS);
    await expect(creating).rejects.toMatchObject(refusal("min.insync.replicas may not be set"));
  });
});

describe("replicas", () => {
  const others = [];
  afterAll(() => Promise.all(others.map((each) => each.stop())));
  const made = async (query = "", rules?) => {
    const topic = named(rules);
    await (await open(query)).createTopic(topic, SETTINGS);
    return [(await replicasOf(topic)).length, (await configOf(topic))["min.insync.replicas"]];
  };

  test("one broker needs no setting, and says once what it gives", async () => {
    expect(await made()).toEqual([1, "1"]);
    expect(warnings).toEqual([expect.stringContaining("get 1 replica, not 3")]);
    for (const factor of [1, -1])
      expect([await made(`replication.factor=${factor}`), warnings]).toEqual([[1, "1"], []]);
  });

  test.each(["default.replication.factor", "min.insync.replicas"])(
    "a lone broker whose %s is 2 waits for others",
    async (name) => {
      const lone = await Broker.start({ settings: { [name]: 2 } });
      try {
        await expect((await open("", lone)).createTopic("t", SETTINGS)).rejects.toMatchObject(
          refusal("fewer brokers are up"),
        );
        const log = await open("replication.factor=1", lone);
        await log.createTopic("t", SETTINGS);
        await log.append("t", 0, [message("a")]);
        await log.close();
      } finally {
        await lone.stop();
      }
    },
    200_000,
  );

  test("three brokers give three, unless a policy refuses, and still do with one down", async () => {
    const joining = [2, 3].map((nodeId) =>
      Broker.start({ joins: { first: broker(), nodeId }, settings: { "broker.heartbeat.interval.ms": 500 } }),
    );
    others.push(...(await Promise.all(joining)));
    const up = () => withAdmin(async (admin) => (await admin.describeCluster()).brokers.length);
    await until(async () => (await up()) === 3);
    expect([await made(), warnings]).toEqual([[3, "2"], []]);
    expect([await made("", "single"), warnings]).toEqual([[1, "1"], [expect.stringContaining("replication.factor=1")]]);
    const log = await open();
    const [id, offline] = [await log.id(), await byHand(log, named(), {}, 3)];
    await others[1].kill();
    // One of its partitions had its only replica there, which must hold up nothing else.
    const hasty = await open("retry.timeout.ms=1000");
    const isOffline = (error) => error.message.includes("no leader");
    await until(() => hasty.extents(offline).then(() => false, isOffline));
    const topic = named();
    await (await open("")).createTopic(topic, SETTINGS);
    expect([(await replicasOf(topic)).length, warnings]).toEqual([3, []]);
    expect([await log.id(), await log.topicsStartingWith(offline)]).toEqual([id, [offline]]);
  }, 300_000);
});
