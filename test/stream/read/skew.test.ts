// Writers whose clocks disagree, as the integrity checks see them. Nothing here needs a log.
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { GlobalRtDivState, PartitionState } from "../../../src/generated/index.js";
import { MIN_FINGERPRINTS } from "../../../src/stream/read/expired-producers.js";
import { Integrity } from "../../../src/stream/read/integrity.js";
import { SEGMENT_MILLIS } from "../../../src/stream/write/producer.js";
import { consume, logWith, recorder } from "../topic.js";

const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
const START = Date.UTC(2031, 0);
const SKEWS = [DAY, -DAY, 400 * DAY, -400 * DAY];

let producers = 0;

/** Numbers its messages as a producer does. A call gives those that one record takes. */
function writer(skew = 0) {
  const producer = (++producers).toString(16).padStart(32, "0");
  let last;
  return (now) => {
    const sentAt = new Date(now + skew);
    const messages = [];
    if (!last || sentAt - last.startedAt >= SEGMENT_MILLIS) {
      const payload = { type: "StartOfSegment", value: { previous: last ?? null } };
      last = { producer, segment: (last?.segment ?? -1) + 1, sequence: 0, sentAt, startedAt: sentAt, payload };
      messages.push(last);
    }
    last = { ...last, sequence: last.sequence + 1, sentAt, payload: { type: "Put" } };
    return [...messages, last];
  };
}

function reader(maxAge, start = {}) {
  const blank = PartitionState.create({ storeName: "notes", storeVersion: 0, partition: 0, ...start });
  let integrity = new Integrity(blank, maxAge);
  const judge = (message) => {
    const verdict = integrity.judge(message.producer, message);
    return verdict.fault ?? verdict;
  };
  return {
    judge,
    /** Gives the verdicts that are not "next". */
    read: (messages) =>
      messages.flatMap((message) => {
        const verdict = judge(message);
        if (verdict !== "duplicate") integrity.accept(message.producer, message);
        return verdict === "next" ? [] : [verdict];
      }),
    /** Goes on from a checkpoint or a leader's snapshot. */
    restart(protocol = PartitionState) {
      const names = { logId: "", topic: "", sourceLogId: "" };
      const bytes = protocol.serialize({ ...blank, ...names, ...integrity.snapshot() });
      const state = protocol.deserialize(bytes);
      integrity = new Integrity(state, maxAge);
      return {
        bytes: bytes.length,
        remembered: new Set(state.producers.map(({ producerId }) => Buffer.from(producerId).toString("hex"))),
      };
    },
  };
}

const runs = fc.record({
  maxAge: fc.constantFrom(10 * MINUTE, HOUR, 30 * DAY, Infinity),
  skews: fc.array(fc.constantFrom(...SKEWS, HOUR, -HOUR), { minLength: 1, maxLength: 2 }),
  joinAt: fc.oneof(fc.constant(0), fc.nat(60)),
  steps: fc.array(
    fc.record({
      pause: fc.oneof(fc.nat(20 * SECOND), fc.nat(20 * SECOND), fc.nat(3 * MINUTE), fc.nat(2 * HOUR)),
      host: fc.nat(5),
      isNew: fc.nat(3).map((roll) => roll === 0),
      restart: fc.constantFrom(undefined, undefined, PartitionState, GlobalRtDivState),
      pick: fc.nat(),
    }),
    { minLength: 80, maxLength: 300, size: "max" },
  ),
});

test("with any skew, healthy messages pass, none is forgotten early, and each loss and replay shows", () => {
  const property = fc.property(runs, ({ maxAge, skews, joinAt, steps }) => {
    const hosts = [0, 20 * SECOND, -20 * SECOND, 0, skews[0], skews.at(-1)];
    const writers = hosts.map(writer);
    const { read, judge, restart } = reader(maxAge, { joinedLate: joinAt > 0 });
    const [seen, heardAt] = [[], new Map()];
    let now = START;
    for (const [index, step] of steps.entries()) {
      now += step.pause;
      if (step.isNew) writers[step.host] = writer(hosts[step.host]);
      const messages = writers[step.host](now);
      if (index < joinAt) continue;
      const { producer } = messages[0];
      if (heardAt.has(producer) && messages.length > 1) expect(judge(messages[1])).toBe("missing");
      expect(read(messages)).toEqual([]);
      seen.push(...messages);
      heardAt.set(producer, now);
      expect(judge(seen[step.pick % seen.length])).toMatch(/duplicate|unregistered/);
      if (!step.restart) continue;
      const { remembered } = restart(step.restart);
      // Each wrong clock may cost an eighth of the age.
      const early = [...heardAt].filter(([id, at]) => now - at < maxAge / 2 && !remembered.has(id));
      expect(early).toEqual([]);
    }
  });
  fc.assert(property, { seed: 16, numRuns: 100 });
});

test.each(SKEWS)("100,000 brief producers leave a bounded state, with a clock among them that is %d ms off", (skew) => {
  const { read, judge, restart } = reader(10 * MINUTE);
  const [steady, faults, samples, sizes] = [writer(), [], [], []];
  for (let index = 0; index < 100_000; index++) {
    const now = START + index * SECOND;
    // The wrong clock falls silent, and the others then reach the times that it gave.
    const messages = writer(index < 10_000 && index % 2 === 0 ? skew : 0)(now);
    faults.push(...read(messages), ...read(index % 100 === 0 ? steady(now) : []));
    if (index % 997 === 0 && (index % 2 === 1 || index >= 10_000)) samples.push(messages[0]);
    if (index % 10_000 === 9999) sizes.push(restart().bytes);
  }
  expect(faults).toEqual([]);
  expect(Math.max(...sizes)).toBeLessThan(64_000);
  expect(samples.map(judge).filter((verdict) => verdict === "next")).toEqual([]);
});

test("a slow clock passes while the producers that wrote at its time are known by their fingerprints", () => {
  const { read, restart } = reader(10 * MINUTE);
  const end = START + MIN_FINGERPRINTS * MINUTE;
  for (let now = START - 2 * DAY; now < end; now += MINUTE) read(writer()(now));
  restart();
  expect(SKEWS.flatMap((skew) => read(writer(skew)(end)))).toEqual([]);
});

test("a state from before the clock was kept goes on, and still reports a replay of what it forgot", () => {
  const [gone, live, now] = [writer(), writer(), START + 2 * HOUR];
  const [old] = gone(START);
  const { producer, segment, sequence, sentAt } = live(now).at(-1);
  const producers = [{ producerId: Buffer.from(producer, "hex"), segment, sequence, sentAt }];
  const { read, judge, restart } = reader(HOUR, { producers, firstSentAt: new Date(START), newestSentAt: sentAt });
  restart();
  expect(judge(old)).toBe("unregistered");
  expect(read([live(now), gone(now), ...SKEWS.map((skew) => writer(skew)(now))].flat())).toEqual([]);
});

test("a writer whose clock is put right goes on starting segments, so that a reader can join", async () => {
  let now = START + DAY;
  const { write } = recorder({ now: () => now });
  const before = await write("a");
  now = START;
  const after = await write("b");
  expect(after).toHaveLength(2);
  const { changes, error } = await consume(await logWith([...before, ...after]), { producerMaxAgeMillis: HOUR });
  expect([changes.map(({ sentAt }) => sentAt.getTime()), error]).toEqual([[START + DAY, START], undefined]);
});
