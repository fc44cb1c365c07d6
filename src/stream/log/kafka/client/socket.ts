// A socket to one broker. It has no timeouts and never reconnects, since RetryingConnection does both.
import { once } from "node:events";
import { connect, isIP, type Socket } from "node:net";
import { connect as connectTls, type ConnectionOptions } from "node:tls";
import { expectSuccess } from "../errors.js";
import { type Address, ask, type Channel, type Dial, type Request } from "./cluster.js";
import { API_VERSIONS, REQUEST_HEADER } from "./protocol/messages.js";
import { encode } from "./protocol/types.js";
import { authenticate, type Login } from "./sasl.js";

export interface Security {
  readonly tls?: ConnectionOptions;
  readonly login?: Login;
}

const SIZE_BYTES = 4;
const CORRELATION_BYTES = 4;
/** The first bytes of a TLS alert or an HTTP response, if read as a size, exceed this and so are detected. */
const MAX_ANSWER_BYTES = 256 * 2 ** 20;

interface PendingRequest {
  readonly correlation: number;
  readonly resolve: (answer: Buffer) => void;
  readonly reject: (error: Error) => void;
}

class SocketChannel implements Channel {
  readonly address: Address;
  versions: Channel["versions"] = { [API_VERSIONS.key]: { minVersion: 0, maxVersion: 0 } };
  private readonly socket: Socket;
  private readonly clientId: string;
  /** The requests that wait for a response, oldest first. A broker answers in order. */
  private readonly pending: PendingRequest[] = [];
  private correlation = 0;
  private failure: Error | undefined;
  /** The buffer that is being filled, with either a response's size or the response itself. */
  private part = Buffer.alloc(SIZE_BYTES);
  private filled = 0;
  private hasSize = false;

  constructor(socket: Socket, address: Address, clientId: string) {
    this.socket = socket;
    this.address = address;
    this.clientId = clientId;
    socket.setNoDelay().setKeepAlive(true, 60_000);
    socket.on("data", this.receive.bind(this));
    socket.on("error", (error) => (this.failure ??= error));
    socket.on("close", () => {
      this.failure ??= new Error(`${address.host}:${address.port} closed the connection`);
      for (const { reject } of this.pending.splice(0)) reject(this.failure);
    });
  }

  send({ apiKey, apiVersion, body }: Request): Promise<Buffer> {
    if (this.failure) return Promise.reject(this.failure);
    const correlation = (this.correlation = (this.correlation + 1) | 0);
    const header = encode(REQUEST_HEADER, { size: 0, apiKey, apiVersion, correlation, clientId: this.clientId });
    header.writeInt32BE(header.length - SIZE_BYTES + body.length);
    this.socket.cork();
    this.socket.write(header);
    this.socket.write(body);
    this.socket.uncork();
    return new Promise((resolve, reject) => this.pending.push({ correlation, resolve, reject }));
  }

  close(): Promise<void> {
    this.socket.destroy();
    return Promise.resolve();
  }

  private receive(chunk: Buffer): void {
    for (let at = 0; at < chunk.length && !this.socket.destroyed;) {
      const copied = chunk.copy(this.part, this.filled, at);
      at += copied;
      if ((this.filled += copied) < this.part.length) return;
      const first = this.part.readInt32BE();
      if (
        this.hasSize ? first !== this.pending[0]?.correlation : first < CORRELATION_BYTES || first > MAX_ANSWER_BYTES
      ) {
        this.socket.destroy(new Error(`${this.address.host}:${this.address.port} does not answer as a broker does`));
        return;
      }
      if (this.hasSize) this.pending.shift()!.resolve(this.part.subarray(CORRELATION_BYTES));
      this.part = Buffer.allocUnsafe(this.hasSize ? SIZE_BYTES : first);
      this.filled = 0;
      this.hasSize = !this.hasSize;
    }
  }
}

export function socketDial(seeds: readonly Address[], clientId: string, { tls, login }: Security): Dial {
  let turn = 0;
  // The bootstrap servers take turns, since the first may be the one that is down.
  return async (address = seeds[turn++ % seeds.length]!, stop) => {
    const { host, port } = address;
    const socket = tls
      ? connectTls({ ...tls, host, port, ...(!isIP(host) && { servername: host }) })
      : connect(port, host);
    const channel = new SocketChannel(socket, address, clientId);
    stop.addEventListener("abort", () => socket.destroy(), { once: true });
    try {
      await once(socket, tls ? "secureConnect" : "connect", { signal: stop });
      const { apis } = expectSuccess(await ask(channel, API_VERSIONS, {}));
      channel.versions = Object.fromEntries(apis.map((each) => [each.key, each]));
      if (login) await authenticate(channel, login);
      return channel;
    } catch (error) {
      socket.destroy();
      throw error;
    }
  };
}
