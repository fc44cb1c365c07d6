// Finds a cluster's brokers, connects to them, and sends requests in a version that both sides know.
import { setMaxListeners } from "node:events";
import { NO_TOPIC_ID } from "../../checks.js";
import type { Connection } from "../connection.js";
import { BrokerError, ERROR, expectSuccess } from "../errors.js";
import { type Api, FIND_COORDINATOR, METADATA } from "./protocol/messages.js";
import { decode, encode, type ValueOf } from "./protocol/types.js";

export interface Address {
  readonly host: string;
  readonly port: number;
}

export interface Request {
  readonly apiName: string;
  readonly apiKey: number;
  readonly apiVersion: number;
  /** The bytes that follow the client's id in the request's header. */
  readonly body: Buffer;
  /** How much longer than usual the broker may legitimately take to answer. */
  readonly waitMs?: number | undefined;
}

/** An authenticated connection to one broker. */
export interface Channel {
  readonly address: Address;
  /** The versions of each request that the broker supports, by API key. */
  readonly versions: Readonly<Record<number, { readonly minVersion: number; readonly maxVersion: number } | undefined>>;
  /** Sends a request, and resolves with the bytes that follow the response's correlation id. */
  send(request: Request): Promise<Buffer>;
  close(): Promise<void>;
}

/** Connects to a broker, or to the next bootstrap server if there is no address. `stop` cancels the attempt. */
export type Dial = (address: Address | undefined, stop: AbortSignal) => Promise<Channel>;

/** Returns the newest version of a request that both avrolve and the broker support. */
export function versionOf(channel: Channel, { name, key, versions }: Api<unknown, unknown>): number {
  const { minVersion = 0, maxVersion = -1 } = channel.versions[key] ?? {};
  const version = Math.min(versions[1], maxVersion);
  if (version >= Math.max(versions[0], minVersion)) return version;
  const reason = `The broker knows no version of the request ${name} that avrolve knows. It needs Kafka 1.1 or later`;
  throw new BrokerError(ERROR.UNSUPPORTED_VERSION.code, reason);
}

export async function ask<Q, R>(channel: Channel, api: Api<Q, R>, request: NoInfer<Q>, waitMs?: number): Promise<R> {
  const apiVersion = versionOf(channel, api);
  const isFlexible = apiVersion >= (api.flexibleFrom ?? Infinity);
  const body = encode(api.request, request, apiVersion, isFlexible);
  const answer = await channel.send({ apiName: api.name, apiKey: api.key, apiVersion, body, waitMs });
  return decode(api.response, answer, apiVersion, isFlexible);
}

type Metadata = ValueOf<typeof METADATA.response>;

export interface TopicLayout {
  readonly id: string;
  /** The node id of each partition's leader, or -1 while it has none. */
  readonly leaders: readonly number[];
}

/** Groups partitions by the broker that leads them. */
export function byLeader(
  { leaders }: TopicLayout,
  partitions: Iterable<number> = leaders.keys(),
): Map<number, number[]> {
  const led = new Map<number, number[]>();
  for (const partition of partitions) {
    const leader = leaders[partition];
    if (leader === undefined) throw new BrokerError(ERROR.UNKNOWN_TOPIC_OR_PARTITION.code);
    if (leader < 0) throw new BrokerError(ERROR.LEADER_NOT_AVAILABLE.code, `Partition ${partition} has no leader`);
    const list = led.get(leader) ?? [];
    list.push(partition);
    led.set(leader, list);
  }
  return led;
}

/** Holds connections to a cluster's brokers, each made when first needed. After a failure it is replaced whole. */
export class Cluster implements Connection {
  private readonly dial: Dial;
  private readonly closed = new AbortController();
  private readonly channels = new Map<string, Promise<Channel>>();
  private readonly addresses = new Map<number, Address>();
  private readonly coordinators = new Map<string, Address>();
  private seed!: Channel;

  constructor(dial: Dial) {
    this.dial = dial;
    // Each broker's connection adds a listener.
    setMaxListeners(0, this.closed.signal);
  }

  async connect(): Promise<void> {
    this.seed = await this.dial(undefined, this.closed.signal);
    this.channels.set(`${this.seed.address.host}:${this.seed.address.port}`, Promise.resolve(this.seed));
  }

  abort(): void {
    this.closed.abort();
  }

  async disconnect(): Promise<void> {
    this.abort();
    await Promise.allSettled([...this.channels.values()].map(async (channel) => (await channel).close()));
  }

  /** Fetches the metadata of these topics, or of all topics with null. */
  async metadata(topics: readonly string[] | null, channel = this.seed): Promise<Metadata> {
    const metadata = await ask(channel, METADATA, { topics: topics && topics.map((topic) => ({ topic })) });
    for (const broker of metadata.brokers) this.addresses.set(broker.node, broker);
    return metadata;
  }

  /** Fetches a topic's id and leaders, as the broker on `channel` knows them now. */
  async layout(topic: string, channel = this.seed): Promise<TopicLayout> {
    const [found] = (await this.metadata([topic], channel)).topics;
    if (!found) throw new Error(`The broker said nothing of ${topic}`);
    expectSuccess(found);
    const leaders = Array<number>(found.partitions.length).fill(-1);
    for (const { partition, leader } of found.partitions) leaders[partition] = leader;
    return { id: found.id ?? NO_TOPIC_ID, leaders };
  }

  /** Returns a connection for a request that any broker can answer. */
  any(): Channel {
    return this.seed;
  }

  async broker(node: number): Promise<Channel> {
    const address = this.addresses.get(node);
    if (!address) throw new Error(`Broker ${node} is down`);
    return this.channel(address);
  }

  async controller(): Promise<Channel> {
    return this.broker((await this.metadata([])).controller);
  }

  async coordinator(group: string): Promise<Channel> {
    let address = this.coordinators.get(group);
    address ??= expectSuccess(await ask(this.seed, FIND_COORDINATOR, { group }));
    this.coordinators.set(group, address);
    return this.channel(address);
  }

  /** Throws once this is closed. A call that timed out may still be running, and must not change shared state. */
  protected expectOpen(): void {
    this.closed.signal.throwIfAborted();
  }

  private channel({ host, port }: Address): Promise<Channel> {
    this.expectOpen();
    const channel = this.channels.get(`${host}:${port}`) ?? this.dial({ host, port }, this.closed.signal);
    this.channels.set(`${host}:${port}`, channel);
    return channel;
  }
}
