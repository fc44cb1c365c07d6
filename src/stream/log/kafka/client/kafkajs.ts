// Sends avrolve's requests over the connections of a user's kafkajs client, with whatever TLS and SASL that has.
import type { KafkaClient } from "../driver.js";
import type { Address, Channel, Dial } from "./cluster.js";

/** The internals of kafkajs 2 that are used here, since it has no public way to send a request. */
interface KafkaJsCluster {
  readonly connectionPoolBuilder: { build(address?: Address): Promise<Pool> };
  readonly brokerPool: {
    readonly rootLogger: unknown;
    createBroker(options: object): Pick<Channel, "versions"> & { connect(): Promise<void> };
  };
}

interface Pool extends Address {
  getConnection(): Promise<{ send(exchange: object): Promise<{ bytes: Buffer }> }>;
  destroy(): Promise<void>;
}

/** Gets the client's internal cluster object, which kafkajs passes to a partition assigner. */
function clusterOf(client: KafkaClient): unknown {
  let found: unknown;
  const capture = ({ cluster }: { cluster: unknown }): unknown => (found = cluster);
  client.consumer({ retry: { retries: 0 }, groupId: "unused", partitionAssigners: [capture] } as never);
  return found;
}

export function kafkaJsDial(client: KafkaClient): Dial {
  let cluster: KafkaJsCluster | undefined;
  return async (address) => {
    const { connectionPoolBuilder, brokerPool } = (cluster ??= clusterOf(client) as KafkaJsCluster);
    const pool = await connectionPoolBuilder.build(address);
    const broker = brokerPool.createBroker({ connectionPool: pool, logger: brokerPool.rootLogger });
    try {
      await broker.connect();
    } catch (error) {
      await pool.destroy();
      throw error;
    }
    const connection = await pool.getConnection();
    return {
      address: pool,
      versions: broker.versions,
      async send({ body, waitMs, ...api }) {
        const { bytes } = await connection.send({
          // kafkajs needs no more of its Encoder than these two fields.
          request: { ...api, encode: () => ({ buf: body, buffer: body }) },
          response: { decode: (bytes: Buffer) => ({ bytes }), parse: (decoded: unknown) => decoded },
          requestTimeout: waitMs,
        });
        return bytes;
      },
      close: () => pool.destroy(),
    };
  };
}
