// The requests that avrolve sends, as https://kafka.apache.org/protocol describes them, for Kafka 1.1 and later.
import { NO_TOPIC_ID } from "../../../checks.js";
import {
  always,
  array,
  boolean,
  bytes,
  int16,
  int32,
  int64,
  int8,
  nullable,
  since,
  string,
  struct,
  structs,
  type Type,
  uuid,
} from "./types.js";

export interface Api<Request, Response> {
  readonly name: string;
  readonly key: number;
  /** The oldest and the newest version that are described here. */
  readonly versions: readonly [number, number];
  readonly flexibleFrom?: number;
  readonly request: Type<Request>;
  readonly response: Type<Response>;
}

function api<Request, Response>(described: Api<Request, Response>): Api<Request, Response> {
  return described;
}

const throttle = int32;
const error = int16;
const partition = int32;
const readCommitted = always(int8, 1);
const notAReplica = always(int32, -1);
/** How long a broker waits for the other brokers before it reports a timeout. */
const timeout = always(int32, 30_000);
const member = { group: string, generation: int32, memberId: string };

export const REQUEST_HEADER = struct({
  size: int32,
  apiKey: int16,
  apiVersion: int16,
  correlation: int32,
  clientId: string,
});

export const PRODUCE = api({
  name: "Produce",
  key: 0,
  versions: [5, 8],
  request: struct({
    transaction: always(nullable(string), null),
    acks: always(int16, -1),
    timeout,
    topics: structs({ topic: string, partitions: structs({ partition, records: bytes }) }),
  }),
  response: struct({
    topics: structs({
      topic: string,
      partitions: structs({
        partition,
        error,
        offset: int64,
        appendTime: int64,
        start: int64,
        faults: since(8, structs({ index: int32, message: string })),
        message: since(8, string),
      }),
    }),
  }),
});

/** From version 13 (Kafka 3.1), a fetch names its topic by id. */
export const FETCH_BY_ID = 13;
const fetched = { topic: since(0, string, FETCH_BY_ID - 1), id: since(FETCH_BY_ID, uuid) };

export const FETCH = api({
  name: "Fetch",
  key: 1,
  versions: [6, 13],
  flexibleFrom: 12,
  request: struct({
    notAReplica,
    waitMs: int32,
    minBytes: always(int32, 1),
    maxBytes: int32,
    readCommitted,
    noSession: since(7, always(int32, 0)),
    noEpoch: since(7, always(int32, -1)),
    topics: structs({
      ...fetched,
      partitions: structs({
        partition,
        leaderEpoch: since(9, always(int32, -1)),
        offset: int64,
        lastEpoch: since(12, always(int32, -1)),
        start: always(int64, -1),
        maxBytes: always(int32, 2 ** 20),
      }),
    }),
    forgotten: since(7, always(array(int32), [])),
    rack: since(11, always(string, "")),
  }),
  response: struct({
    throttle,
    error: since(7, error),
    session: since(7, int32),
    topics: structs({
      ...fetched,
      partitions: structs({
        partition,
        error,
        highWatermark: int64,
        lastStable: int64,
        start: int64,
        aborted: structs({ producer: int64, offset: int64 }),
        preferredReplica: since(11, int32),
        records: bytes,
      }),
    }),
  }),
});

export const LIST_OFFSETS = api({
  name: "ListOffsets",
  key: 2,
  versions: [2, 3],
  request: struct({
    notAReplica,
    readCommitted,
    topics: structs({ topic: string, partitions: structs({ partition, time: int64 }) }),
  }),
  response: struct({
    throttle,
    topics: structs({ topic: string, partitions: structs({ partition, error, time: int64, offset: int64 }) }),
  }),
});

export const METADATA = api({
  name: "Metadata",
  key: 3,
  versions: [5, 12],
  flexibleFrom: 9,
  request: struct({
    topics: nullable(structs({ id: since(10, always(uuid, NO_TOPIC_ID)), topic: string })),
    mayCreate: always(boolean, false),
    withClusterPermissions: since(8, always(boolean, false), 10),
    withTopicPermissions: since(8, always(boolean, false)),
  }),
  response: struct({
    throttle,
    brokers: structs({ node: int32, host: string, port: int32, rack: string }),
    clusterId: string,
    controller: int32,
    topics: structs({
      error,
      topic: string,
      id: since(10, uuid),
      isInternal: boolean,
      partitions: structs({
        error,
        partition,
        leader: int32,
        leaderEpoch: since(7, int32),
        replicas: array(int32),
        inSync: array(int32),
        offline: array(int32),
      }),
      permissions: since(8, int32),
    }),
  }),
});

export const OFFSET_COMMIT = api({
  name: "OffsetCommit",
  key: 8,
  versions: [3, 5],
  request: struct({
    ...member,
    usualRetention: since(2, always(int64, -1), 4),
    topics: structs({ topic: string, partitions: structs({ partition, offset: int64, metadata: string }) }),
  }),
  response: struct({ throttle, topics: structs({ topic: string, partitions: structs({ partition, error }) }) }),
});

export const OFFSET_FETCH = api({
  name: "OffsetFetch",
  key: 9,
  versions: [3, 4],
  request: struct({ group: string, topics: structs({ topic: string, partitions: array(partition) }) }),
  response: struct({
    throttle,
    topics: structs({ topic: string, partitions: structs({ partition, offset: int64, metadata: string, error }) }),
    error,
  }),
});

export const FIND_COORDINATOR = api({
  name: "FindCoordinator",
  key: 10,
  versions: [1, 2],
  request: struct({ group: string, ofAGroup: always(int8, 0) }),
  response: struct({ throttle, error, message: string, node: int32, host: string, port: int32 }),
});

export const JOIN_GROUP = api({
  name: "JoinGroup",
  key: 11,
  versions: [2, 4],
  request: struct({
    group: string,
    sessionMs: int32,
    rebalanceMs: int32,
    memberId: string,
    protocolType: always(string, "consumer"),
    protocols: structs({ name: string, subscription: bytes }),
  }),
  response: struct({
    throttle,
    error,
    generation: int32,
    protocol: string,
    leader: string,
    memberId: string,
    members: structs({ memberId: string, subscription: bytes }),
  }),
});

export const HEARTBEAT = api({
  name: "Heartbeat",
  key: 12,
  versions: [1, 2],
  request: struct(member),
  response: struct({ throttle, error }),
});

export const LEAVE_GROUP = api({
  name: "LeaveGroup",
  key: 13,
  versions: [1, 2],
  request: struct({ group: string, memberId: string }),
  response: struct({ throttle, error }),
});

export const SYNC_GROUP = api({
  name: "SyncGroup",
  key: 14,
  versions: [1, 2],
  request: struct({ ...member, assignments: structs({ memberId: string, assignment: bytes }) }),
  response: struct({ throttle, error, assignment: bytes }),
});

/** What consumers tell each other through JoinGroup and SyncGroup. Later versions only add fields at the end. */
export const SUBSCRIPTION = struct({ version: always(int16, 0), topics: array(string), userData: bytes });
export const ASSIGNMENT = struct({
  version: always(int16, 0),
  topics: structs({ topic: string, partitions: array(partition) }),
  userData: always(nullable(bytes), null),
});

export const SASL_HANDSHAKE = api({
  name: "SaslHandshake",
  key: 17,
  versions: [1, 1],
  request: struct({ mechanism: string }),
  response: struct({ error, mechanisms: array(string) }),
});

export const API_VERSIONS = api({
  name: "ApiVersions",
  key: 18,
  versions: [0, 0],
  request: struct({}),
  response: struct({ error, apis: structs({ key: int16, minVersion: int16, maxVersion: int16 }) }),
});

/** From version 5 (Kafka 2.4), the response lists the settings that the topic gets. */
export const CREATE_WITH_SETTINGS = 5;

export const CREATE_TOPICS = api({
  name: "CreateTopics",
  key: 19,
  versions: [2, 6],
  flexibleFrom: 5,
  request: struct({
    topics: structs({
      topic: string,
      numPartitions: int32,
      replicationFactor: int16,
      assignments: always(array(int32), []),
      configEntries: structs({ name: string, value: string }),
    }),
    timeout,
    validateOnly: boolean,
  }),
  response: struct({
    throttle,
    topics: structs({
      topic: string,
      error,
      message: string,
      partitions: since(5, int32),
      replicas: since(5, int16),
      config: since(5, structs({ name: string, value: string, isReadOnly: boolean, source: int8, isSecret: boolean })),
    }),
  }),
});

export const DELETE_TOPICS = api({
  name: "DeleteTopics",
  key: 20,
  versions: [1, 3],
  request: struct({ topics: array(string), timeout }),
  response: struct({ throttle, topics: structs({ topic: string, error }) }),
});

export const DELETE_RECORDS = api({
  name: "DeleteRecords",
  key: 21,
  versions: [0, 1],
  request: struct({ topics: structs({ topic: string, partitions: structs({ partition, offset: int64 }) }), timeout }),
  response: struct({
    throttle,
    topics: structs({ topic: string, partitions: structs({ partition, start: int64, error }) }),
  }),
});

export const INIT_PRODUCER_ID = api({
  name: "InitProducerId",
  key: 22,
  versions: [0, 1],
  request: struct({ transaction: always(nullable(string), null), timeout }),
  response: struct({ throttle, error, producer: int64, epoch: int16 }),
});

export const DESCRIBE_CONFIGS = api({
  name: "DescribeConfigs",
  key: 32,
  versions: [1, 2],
  request: struct({
    resources: structs({ ofATopic: always(int8, 2), topic: string, names: array(string) }),
    withSynonyms: always(boolean, false),
  }),
  response: struct({
    throttle,
    resources: structs({
      error,
      message: string,
      kind: int8,
      topic: string,
      config: structs({
        name: string,
        value: string,
        isReadOnly: boolean,
        source: int8,
        isSecret: boolean,
        synonyms: structs({ name: string, value: string, source: int8 }),
      }),
    }),
  }),
});

export const SASL_AUTHENTICATE = api({
  name: "SaslAuthenticate",
  key: 36,
  versions: [0, 1],
  request: struct({ token: bytes }),
  response: struct({ error, message: string, token: bytes }),
});
