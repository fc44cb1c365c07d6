import { LogError } from "../../../src/stream/errors.js";
import type { Message } from "../../../src/stream/log/log.js";
import type { FaultInjector } from "../fault-injector.js";
import { type Process, world } from "../machine/world.js";
import type { Partition, Topic } from "./cluster.js";
import type { Wire } from "./memory-log.js";

/** A silent member of a group keeps its share for this long. */
export const LEASE_MILLIS = 150;

/** A message as it first reached the cluster. */
export interface Arrival {
  readonly topic: Topic;
  readonly partition: number;
  readonly message: Message;
  readonly outcome: "stored" | "dropped" | "corrupted";
}

/** Damage to the admin topic stops every command, which leaves nothing to simulate. */
const holdsRecords = ({ name }: Topic) => /\.(v\d+|rt|plain)$/.test(name);

/** Maps a corrupted message's value to the original. The value is a copy even if the damage is in the key. */
export const DAMAGED = new WeakMap<Uint8Array, Uint8Array>();

function corrupted({ key, value, headers }: Message): Message {
  const copy = { key: Buffer.from(key), value: Buffer.from(value), headers };
  const bytes = world.random.pick([copy.key, copy.value]);
  bytes[world.random.below(bytes.length)] ^= 1 << world.random.below(8);
  DAMAGED.set(copy.value, DAMAGED.get(value) ?? value);
  return copy;
}

export class FaultyWire implements Wire {
  private readonly process: Process;
  private readonly faults: FaultInjector;
  private readonly arrivals: Arrival[];
  /** The time at which each lane's last delivery arrives. */
  private readonly lanes = new Map<string, number>();
  /** The partitions where everything that this process sends is acknowledged and lost, as with a wrong route. */
  private readonly cut = new Set<Partition>();
  private readonly largestFetch = world.random.pick([5, 30, 300, 300]);

  constructor(process: Process, faults: FaultInjector, arrivals: Arrival[]) {
    this.process = process;
    this.faults = faults;
    this.arrivals = arrivals;
  }

  send(arrive: () => void, lane = "") {
    if (this.process.isDead) return;
    // An append may be held up long enough for its sender to be replaced.
    const extra = lane && this.faults.injects("held-up append", lane) ? world.random.between(200, 600) : 0;
    world.after(this.latency(`to ${lane}`, extra), arrive, world.outside);
  }

  reply(arrive: () => void, lane?: string) {
    if (!this.process.isDead) world.after(this.latency(lane), arrive, this.process);
  }

  store(topic: Topic, partition: number, messages: readonly Message[]) {
    const { random } = world;
    const place = `${this.process.name} to ${topic.name}/${partition} at ${topic.partitions[partition].end}`;
    world.note(`${messages.length} messages from ${place}`);
    const fails = this.faults.injects("failed append", place);
    const taken = fails ? messages.slice(0, random.between(0, messages.length)) : messages;
    const stored = taken.flatMap((message) => this.admit(topic, partition, message));
    if (this.faults.injects("gap in offsets")) stored.splice(random.between(0, stored.length), 0, null, null);
    topic.store(partition, stored);
    if (this.faults.injects("repeated append", place)) {
      const repeat = () => topic.store(partition, stored.slice(0, random.between(1, stored.length)));
      world.after(random.pick([0, 10, 100]), repeat);
    }
    if (fails) throw new LogError("LOG_UNAVAILABLE", "The append failed.");
  }

  fetchSize() {
    if (this.faults.injects("failed read")) throw new LogError("LOG_UNAVAILABLE", "The read failed.");
    return world.random.between(1, this.largestFetch);
  }

  watch(timedOut: () => void, back: () => void) {
    const { process } = this;
    // The expiry must not overtake the member's own request to join.
    const expire = () => world.after(LEASE_MILLIS, () => world.after(this.latency("to "), timedOut), world.outside);
    process.onKill.push(expire);
    process.onStall.push(() => {
      if (process.stalledUntil <= world.now + LEASE_MILLIS) return;
      expire();
      this.reply(() => this.send(back));
    });
  }

  private admit(topic: Topic, partition: number, message: Message): Message[] {
    if (!holdsRecords(topic)) return [message];
    const lane = topic.partitions[partition];
    if (this.faults.injects("dropped tail")) this.cut.add(lane);
    const isDropped = (this.cut.has(lane) && !this.faults.isDisabled) || this.faults.injects("dropped message");
    const outcome = isDropped ? "dropped" : this.faults.injects("corrupted message") ? "corrupted" : "stored";
    this.arrivals.push({ topic, partition, message, outcome });
    return isDropped ? [] : [outcome === "stored" ? message : corrupted(message)];
  }

  /** Chooses a delay. Deliveries without a lane, such as acknowledgements, may overtake each other. */
  private latency(lane?: string, extra = 0) {
    const millis = this.faults.injects("delay") ? world.random.between(10, 200) : world.random.below(4);
    if (lane === undefined) return millis;
    const at = Math.max(world.now + millis + extra, this.lanes.get(lane) ?? 0);
    this.lanes.set(lane, at);
    return at - world.now;
  }
}
