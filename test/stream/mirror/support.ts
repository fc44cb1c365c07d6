import { altered } from "../../support/altered.js";

export async function until(condition) {
  while (!(await condition())) await new Promise((resolve) => setTimeout(resolve, 10));
}

/** Each partition's messages, as text and without their offsets. */
export async function contentOf(log, topic) {
  const text = (bytes) => bytes && Buffer.from(bytes).toString("latin1");
  const partitions = [];
  for (const [partition, { end }] of (await log.extents(topic)).entries()) {
    const messages = [];
    for await (const batch of end > 0 ? log.read(topic, new Map([[partition, 0]])) : []) {
      for (const { key, value, headers } of batch.messages) {
        messages.push([text(key), text(value), ...headers.flatMap(([name, bytes]) => [name, text(bytes)])]);
      }
      if (batch.next >= end) break;
    }
    partitions.push(messages);
  }
  return partitions;
}

export function numbered(count, from = 0, bytes = 0) {
  return Array.from({ length: count }, (_, index) => ({
    key: Buffer.from(String(from + index)),
    value: Buffer.alloc(bytes, "x"),
    headers: [],
  }));
}

/** A log whose appends to `topic` neither land nor settle until `open` is called. */
export function gated(log, topic) {
  const gate = { waiting: 0 };
  const opened = new Promise((resolve) => (gate.open = resolve));
  const append = async (name, partition, messages) => {
    if (name === topic) await ((gate.waiting += messages.length), opened);
    return log.append(name, partition, messages);
  };
  return Object.assign(gate, { log: altered(log, { append }) });
}

/** Runs a mirror that follows, until `stop`. */
export function following(mirror, from, to, name, options = {}) {
  const [stopping, events] = [new AbortController(), []];
  const onEvent = (event) => events.push(event);
  const done = mirror(from, to, name, { follow: true, signal: stopping.signal, onEvent, ...options });
  return { events, done, stop: () => (stopping.abort(), done) };
}
