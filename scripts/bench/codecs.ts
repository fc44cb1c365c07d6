// Measures generated code and compileCodec beside avsc and other ways to carry the same values.
import type { Protocol } from "../../src/wire/index.js";
import { importBuilt } from "./built.js";
import { generate, generateLive } from "./generated.js";
import { LIVE_WORKLOADS, type LiveWorkload, MESSAGES } from "./live-traffic.js";
import { type Contender, geometricMean, median, printTable, race, speedUp } from "./measure.js";
import { avroJsJobs, avscJobs, type Jobs, jsonJobs, protobufJobs } from "./peers.js";
import { schemaTextOf } from "./tree.js";
import { loadWorkloads, type Workload } from "./workloads.js";

/** A codec's contenders, by the name of the job, such as "decode". */
type Entries = Readonly<Record<string, Contender | undefined>>;

/** One workload, and the codecs that take part in it, by name. */
interface Comparison {
  readonly name: string;
  readonly avsc: Entries;
  readonly others: Readonly<Record<string, Entries>>;
}

/** Throws unless the codecs write the same bytes for what they decoded. */
function requireAgreement(name: string, ...codecs: readonly Jobs[]): void {
  const [first, ...rest] = codecs.map(({ encode, decode }) => {
    const again = (input: unknown): unknown =>
      encode.call(decode.call(input as never, decode.argument as never) as never, undefined as never);
    return Buffer.concat(decode.inputs.slice(0, 64).map(again) as Uint8Array[]);
  });
  if (!rest.every((bytes) => bytes.equals(first!))) throw new Error(`The codecs disagree on ${name}.`);
}

function jobsIn(comparisons: readonly Comparison[]): string[] {
  return [...new Set(comparisons.flatMap(({ avsc }) => Object.keys(avsc)))];
}

/** Races the named codecs with avsc. Gives avsc's nanoseconds a call, and each other speed as a multiple of avsc's. */
function raceBesideAvsc(comparisons: readonly Comparison[], columns: readonly string[]): Map<Contender, number> {
  const groups = comparisons.flatMap(({ avsc, others }) =>
    jobsIn(comparisons).map((job) =>
      [avsc[job], ...columns.map((column) => others[column]?.[job])].filter((one) => one !== undefined),
    ),
  );
  const contested = groups.filter((group) => group.length > 1);
  const nanos = race(contested.flat());
  const figures = contested.flatMap(([avsc, ...rest]) => {
    const peer = nanos.get(avsc!)!;
    return [[avsc!, median(peer)] as const, ...rest.map((one) => [one, speedUp(peer, nanos.get(one)!)] as const)];
  });
  return new Map(figures);
}

/** Prints each codec's speed as a multiple of avsc's. The other peers race apart, with their own garbage. */
function printSpeeds(comparisons: readonly Comparison[]): void {
  const columns = [...new Set(comparisons.flatMap(({ others }) => Object.keys(others)))];
  const isOurs = (column: string): boolean => column === "generated" || column === "compileCodec";
  const ours = raceBesideAvsc(comparisons, columns.filter(isOurs));
  const peers = columns.filter((column) => !isOurs(column));
  const figures = new Map([...raceBesideAvsc(comparisons, peers), ...ours]);
  const figureOf = (contender: Contender | undefined): number | undefined => contender && figures.get(contender);
  const cells = (ratios: readonly (number | undefined)[]): string[] => ratios.map((one) => (one ? one.toFixed(2) : ""));
  for (const job of jobsIn(comparisons)) {
    const rows = comparisons.flatMap(({ name, avsc, others }) => {
      const nanos = figureOf(avsc[job]);
      return nanos === undefined
        ? []
        : { name, nanos, ratios: columns.map((column) => figureOf(others[column]?.[job])) };
    });
    const means = columns.map((_, index) => geometricMean(rows.flatMap(({ ratios }) => ratios[index] ?? [])));
    printTable([
      [`${job}, x avsc`, "avsc ns", ...columns],
      ...rows.map(({ name, nanos, ratios }) => [name, nanos.toFixed(0), ...cells(ratios)]),
      ["geometric mean", "", ...cells(means)],
    ]);
  }
}

async function liveComparison({ name, next }: LiveWorkload, protocol: Protocol<unknown>): Promise<Comparison> {
  const { schema, encode, encodeInto, decode } = protocol;
  const fresh = Array.from({ length: MESSAGES }, next);
  // The messages are views of larger buffers, as a Kafka client gives them.
  const messages = fresh.map((value) => Buffer.from(encode(value)));
  // The strings of decoded values are slices, which are slower to encode.
  const decoded = messages.map((message) => decode(message));
  const target = Buffer.alloc(65536);
  const basic = (codec: Pick<Protocol<unknown>, "encode" | "decode">): Jobs => ({
    decode: { call: codec.decode, inputs: messages },
    encode: { call: codec.encode, inputs: fresh },
  });
  const generated = {
    ...basic(protocol),
    "encode, just decoded": { call: encode, inputs: decoded },
    encodeInto: { call: encodeInto, inputs: fresh, argument: target },
    "encodeInto, just decoded": { call: encodeInto, inputs: decoded, argument: target },
  };
  const compileCodec = basic((await importBuilt("index")).compileCodec(schema));
  const peer = avscJobs(schema, schema, messages);
  requireAgreement(name, peer, generated, compileCodec);
  // Every way of encoding is set beside toBuffer, on the values that avsc is fastest with: those that it decoded.
  const avsc = Object.fromEntries(
    Object.keys(generated).map((job) => [job, { ...(job === "decode" ? peer.decode : peer.encode) }]),
  );
  const peers = { protobufjs: await protobufJobs(schema, messages), JSON: await jsonJobs(schema, messages) };
  return { name, avsc, others: { generated, compileCodec, ...peers } };
}

/** Measures messages that all differ, which gives the headline figures. */
export async function benchLive(folder: string): Promise<void> {
  const protocols = await generateLive(folder);
  printSpeeds(await Promise.all(LIVE_WORKLOADS.map((one) => liveComparison(one, protocols[one.name]!))));
}

async function workloadComparison(workload: Workload, protocol: Protocol<unknown>): Promise<Comparison> {
  const { name, messages } = workload;
  const reader = schemaTextOf(workload.protocol, workload.reader);
  const writer = schemaTextOf(workload.protocol, workload.writer);
  const { compileCodec } = await importBuilt("index");
  const values = messages.map((message) => protocol.decode(message, workload.writer));
  const ours = ({ encode, decode }: Pick<Protocol<unknown>, "encode" | "decode">, argument?: number): Jobs => ({
    encode: { call: encode, inputs: values },
    decode: { call: decode, inputs: messages, argument },
  });
  const avsc = avscJobs(reader, writer, messages);
  const generated = ours(protocol, workload.writer);
  const compiled = ours(compileCodec(protocol, { writer }));
  requireAgreement(name, avsc, generated, compiled);

  if (reader !== writer) {
    const others = { generated: { decode: generated.decode }, compileCodec: { decode: compiled.decode } };
    return { name, avsc: { decode: avsc.decode }, others };
  }
  const peers = {
    "avro-js": avroJsJobs(reader, messages),
    protobufjs: await protobufJobs(reader, messages),
    JSON: await jsonJobs(reader, messages),
  };
  return { name, avsc, others: { generated, compileCodec: compiled, ...peers } };
}

/** Measures the tree's protocols, on a few messages that repeat. */
export async function benchCodecs(folder: string): Promise<void> {
  const workloads = loadWorkloads();
  const protocols = await generate(folder, workloads);
  printSpeeds(await Promise.all(workloads.map((one) => workloadComparison(one, protocols[one.protocol]!))));
}
