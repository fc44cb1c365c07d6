import { describe, expect, jest, test } from "@jest/globals";
import fc from "fast-check";
import { FlushlessProducer } from "../../../src/stream/index.js";
import { AckTracker } from "../../../src/stream/mirror/ack-tracker.js";

const ascending = (a, b) => a - b;
const settle = () => new Promise(setImmediate);

/** A producer whose sends the test settles, by their number in the order of sending. */
function manual(options) {
  const sends = [];
  const send = () => new Promise((resolve, reject) => sends.push({ resolve, reject }));
  const producer = new FlushlessProducer({ send, ...options });
  return {
    producer,
    send: (...tokens) => tokens.forEach((token) => producer.send(0, token, "message")),
    acknowledge: async (index) => (sends[index].resolve(), await settle(), producer.status(0).checkpoint),
    fail: (index, error) => (sends[index].reject(error), settle()),
  };
}

describe.each([
  ["comparable offsets", ascending],
  ["opaque tokens", "sent"],
])("with %s", (_, order) => {
  test("sent 1, 2, 3 and acknowledged 2, 1, 3 gives none, 2, 3", async () => {
    const { send, acknowledge } = manual({ order });
    send(1, 2, 3);
    expect([await acknowledge(1), await acknowledge(0), await acknowledge(2)]).toEqual([undefined, 2, 3]);
  });

  test("a repeated token is safe only once each of its sends is, and stalls nothing", async () => {
    const { send, acknowledge } = manual({ order });
    send(1, 2, 2, 3);
    const checkpoints = [await acknowledge(0), await acknowledge(1), await acknowledge(2), await acknowledge(3)];
    expect(checkpoints).toEqual([1, 1, 2, 3]);
  });

  test("a token that is sent again takes the checkpoint back until it is acknowledged", async () => {
    const { producer, send, acknowledge } = manual({ order });
    send(1, 2);
    await acknowledge(0);
    expect(await acknowledge(1)).toBe(2);
    send(2);
    expect([producer.status(0).checkpoint, await acknowledge(2)]).toEqual([1, 2]);
  });

  test("a failed send holds the checkpoint, and reaches the caller in every way", async () => {
    const [error, onFailure] = [new Error("refused"), jest.fn()];
    const { producer, send, acknowledge, fail } = manual({ order, onFailure });
    send(1, 2, 3, 4);
    await acknowledge(0);
    await fail(1, error);
    await fail(3, new Error("behind it"));
    expect(await acknowledge(2)).toBe(1);
    expect(onFailure.mock.calls).toEqual([[0, error]]);
    expect(() => send(5)).toThrow(error);
    await expect(producer.whenRoom(0)).rejects.toBe(error);
    await expect(producer.drain()).rejects.toBe(error);
  });

  test("after a rewind, late acknowledgements and failures release and spoil nothing", async () => {
    const { producer, send, acknowledge, fail } = manual({ order });
    send(1, 2, 3, 4);
    await acknowledge(0);
    await fail(1, new Error("refused"));
    expect(producer.rewind(0)).toBe(1);
    send(2, 3);
    await fail(3, new Error("late"));
    expect([await acknowledge(2), await acknowledge(4), await acknowledge(5)]).toEqual([1, 2, 3]);
    await producer.drain();
  });

  test("acknowledgements behind a gap keep a partition paused, and the status says why", async () => {
    const [calls, now] = [[], jest.spyOn(Date, "now").mockReturnValue(1000)];
    const flow = { onPause: (at) => calls.push(`pause ${at}`), onResume: (at) => calls.push(`resume ${at}`) };
    const { producer, send, acknowledge } = manual({ order, pauseAt: 3, resumeAt: 1, ...flow });
    send(1, 2);
    await acknowledge(1);
    send(3);
    await acknowledge(2);
    const room = producer.whenRoom(0).then(() => calls.push("room"));
    now.mockReturnValue(1250);
    const status = producer.status(0);
    now.mockRestore();
    expect(status).toEqual({ inFlight: 1, held: 3, paused: true, oldest: { token: 1, ageMillis: 250 } });
    await producer.whenRoom(1);
    expect(calls).toEqual(["pause 0"]);
    await acknowledge(0);
    await room;
    expect([calls, producer.checkpoints()]).toEqual([["pause 0", "resume 0", "room"], new Map([[0, 3]])]);
  });
});

test("byte tokens are the same where their content is, even from one reused buffer", async () => {
  const { send, acknowledge } = manual({ order: "sent" });
  const buffer = Buffer.from("a");
  send(buffer);
  send(buffer.fill("b"), new Uint8Array([98]));
  buffer.fill("z");
  const checkpoints = [await acknowledge(0), await acknowledge(1), await acknowledge(2)];
  expect(checkpoints.map((token) => Buffer.from(token).toString())).toEqual(["a", "a", "b"]);
});

test("a send function or a listener that throws fails its partition alone", async () => {
  const error = new Error("thrown");
  const raise = () => {
    throw error;
  };
  const send = (message) => (message === "bad" ? raise() : Promise.resolve());
  const producer = new FlushlessProducer({ send, order: "sent", onFailure: raise });
  producer.send("a", 1, "bad");
  producer.send("b", 1, "good");
  await expect(producer.drain()).rejects.toBe(error);
  expect(producer.checkpoints()).toEqual(new Map([["b", 1]]));
});

test("settings that could never resume, or name no strategy, are refused", () => {
  expect(() => manual({ order: "sent", pauseAt: 2, resumeAt: 2 })).toThrow("pauseAt is a whole number of at least 3");
  for (const pauseAt of [-5, Infinity, NaN]) expect(() => manual({ order: "sent", pauseAt })).toThrow("option pauseAt");
  expect(() => manual({})).toThrow('or "sent"');
});

describe("against a model that keeps everything", () => {
  const byOffset = (sends) => {
    const least = Math.min(...sends.filter(({ done }) => !done).map(({ token }) => token));
    const safe = sends.map(({ token }) => token).filter((token) => token < least);
    return safe.length > 0 ? Math.max(...safe) : undefined;
  };
  const bySending = (sends) => {
    const gap = sends.findIndex(({ done }) => !done);
    const [before, after] = gap < 0 ? [sends, []] : [sends.slice(0, gap), sends.slice(gap)];
    return before.findLast(({ token }) => !after.some((other) => other.token === token))?.token;
  };

  /** Each step sends the token that `next` gives, or acknowledges some send in flight. */
  function forAllRuns(order, next, check) {
    const steps = fc.array(fc.tuple(fc.boolean(), fc.nat(50)), { maxLength: 80, size: "max" });
    const property = fc.property(steps, (run) => {
      const [tracker, sends] = [new AckTracker(order), []];
      for (const [isSend, number] of run) {
        const open = sends.filter(({ done }) => !done);
        if (isSend || open.length === 0) {
          const token = next(sends.at(-1)?.token ?? 0, number);
          sends.push({ token, done: false, send: tracker.add(token, 1, 0) });
        } else {
          open[number % open.length].done = true;
          tracker.acknowledge(open[number % open.length].send);
        }
        if (!check(tracker, sends)) return false;
      }
      return true;
    });
    expect(fc.check(property, { seed: 15, numRuns: 300 }).counterexample).toBeNull();
  }

  test.each([
    ["comparable offsets", ascending, byOffset],
    ["opaque tokens", "sent", bySending],
  ])("%s that rise or repeat give exactly its answers", (_, order, model) => {
    const check = (tracker, sends) => {
      const open = sends.filter(({ done }) => !done);
      const held = open.length > 0 ? sends.length - sends.indexOf(open[0]) : 0;
      const isCounted = tracker.inFlight === open.length && tracker.held === held;
      return tracker.checkpoint === model(sends) && tracker.oldest === open[0]?.send && isCounted;
    };
    forAllRuns(order, (last, number) => last + (number % 3), check);
  });

  test("offsets in any order are never ahead of it, and equal once nothing is in flight", () => {
    const check = ({ checkpoint, inFlight }, sends) =>
      inFlight === 0 ? checkpoint === byOffset(sends) : checkpoint === undefined || checkpoint <= byOffset(sends);
    forAllRuns(ascending, (_, number) => number, check);
  });

  test("opaque tokens that recur give its answer or none", () => {
    const check = ({ checkpoint, inFlight }, sends) =>
      checkpoint === bySending(sends) || (inFlight > 0 && checkpoint === undefined);
    forAllRuns("sent", (_, number) => number % 6, check);
  });
});
