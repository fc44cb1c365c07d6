import { spawn } from "node:child_process";
import { once } from "node:events";
import { createReadStream, createWriteStream, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { finished, pipeline } from "node:stream/promises";
import { crc32 } from "node:zlib";
import avsc from "avsc";
import snappy from "snappy";
import type { ContainerCodec } from "../../src/data/index.js";
import { CLI, importBuilt } from "./built.js";
import { geometricMean, median, printTable, sink, speedUp } from "./measure.js";
import { schemaTextOf } from "./tree.js";
import { loadWorkloads, type Workload } from "./workloads.js";

type Data = typeof import("avrolve/data");
type Job = () => Promise<void>;
type PeerCodec = (bytes: Buffer, done: (error: null, result: Buffer) => void) => void;

export interface ContainerSizes {
  /** The size of the records in each measured file, before compression. */
  readonly raceBytes?: number;
  /** The size of the file that `avrolve decode` is given. */
  readonly decodeBytes?: number;
}

interface Times {
  readonly wall: number[];
  readonly cpu: number[];
}

const CODECS = ["null", "deflate", "snappy"] as const;
/** avsc deflates at this level, and avrolve by default at a faster one, so both are raced. */
const PEER_LEVEL = 6;
const WARM_ROUNDS = 2;
const ROUNDS = 7;

/** avsc is given the same calls that avrolve makes, checksum included. */
const peerSnappy: Record<"compress" | "inflate", PeerCodec> = {
  compress: (bytes, done) => {
    const checksum = Buffer.alloc(4);
    checksum.writeUInt32BE(crc32(bytes));
    done(null, Buffer.concat([snappy.compressSync(bytes), checksum]));
  },
  inflate: (bytes, done) => {
    const inflated = snappy.uncompressSync(bytes.subarray(0, -4)) as Buffer;
    if (crc32(inflated) !== bytes.readUInt32BE(bytes.length - 4)) throw new Error("The checksum is wrong.");
    done(null, inflated);
  },
};

/** Repeats the workload's values, up to `bytes` of messages. */
function repeated<T>(values: readonly T[], { messages }: Workload, bytes: number): T[] {
  const count = Math.ceil((bytes * messages.length) / Buffer.concat(messages).length);
  return Array.from({ length: count }, (_, index) => values[index % values.length]!);
}

async function valuesOf({ protocol, writer, messages }: Workload): Promise<unknown[]> {
  const { decode } = (await importBuilt("index")).compileCodec(schemaTextOf(protocol, writer));
  return messages.map((message) => decode(message));
}

/** Like avrolve, it ends with the file on the disk. */
async function peerWrite(file: string, type: avsc.Type, values: unknown[], codec: ContainerCodec): Promise<void> {
  const codecs = codec === "snappy" ? { codecs: { snappy: peerSnappy.compress } } : {};
  const encoder = new avsc.streams.BlockEncoder(type, { codec, ...codecs });
  const written = pipeline(encoder, createWriteStream(file, { flush: true }));
  for (const value of values) if (!encoder.write(value)) await once(encoder, "drain");
  encoder.end();
  await written;
}

/** Reads by events, which is avsc's fastest way. Returns the number of records. */
async function peerRead(
  file: string,
  type: avsc.Type,
  reader: avsc.Type | undefined,
  codec: ContainerCodec,
): Promise<number> {
  const decoder = new avsc.streams.BlockDecoder({
    ...(codec === "snappy" && { codecs: { snappy: peerSnappy.inflate } }),
    ...(reader && { readerSchema: reader }),
    // As avrolve does by itself, it keeps its compiled code from one file to the next.
    parseHook: () => type,
  });
  let count = 0;
  decoder.on("data", (value) => {
    sink[0] = value;
    count++;
  });
  await finished(createReadStream(file).pipe(decoder));
  return count;
}

/** Gives the milliseconds of each round. CPU time counts zlib's threads too. */
async function raceJobs(jobs: readonly Job[]): Promise<Times[]> {
  const times = jobs.map((): Times => ({ wall: [], cpu: [] }));
  for (let round = -WARM_ROUNDS; round < ROUNDS; round++) {
    const entries = [...jobs.entries()];
    for (const [index, job] of round % 2 === 0 ? entries : entries.toReversed()) {
      const [start, usage] = [performance.now(), process.cpuUsage()];
      await job();
      const { user, system } = process.cpuUsage(usage);
      if (round < 0) continue;
      times[index]!.wall.push(performance.now() - start);
      times[index]!.cpu.push((user + system) / 1000);
    }
  }
  return times;
}

/** Gives avsc's megabytes a second and then the ratios to avsc, for reading and for writing. */
async function compareWithAvsc(
  data: Data,
  folder: string,
  workload: Workload,
  codec: ContainerCodec,
  bytes: number,
): Promise<{ read: number[]; write: number[] | undefined }> {
  const schema = schemaTextOf(workload.protocol, workload.writer);
  const reader = workload.reader === workload.writer ? undefined : schemaTextOf(workload.protocol, workload.reader);
  const peerType = avsc.Type.forSchema(JSON.parse(schema) as avsc.Schema);
  const peerReader = reader === undefined ? undefined : avsc.Type.forSchema(JSON.parse(reader) as avsc.Schema);
  const { parseSchema } = await importBuilt("index");
  const [parsed, parsedReader] = [parseSchema(schema), reader === undefined ? undefined : parseSchema(reader)];
  const peerValues = repeated(
    workload.messages.map((message): unknown => peerType.fromBuffer(message)),
    workload,
    bytes,
  );
  const values = repeated(await valuesOf(workload), workload, bytes);
  const [peerFile, ourFile] = [join(folder, "avsc.avro"), join(folder, "avrolve.avro")];
  const check = (count: number): void => {
    if (count !== values.length) throw new Error(`${count} of ${values.length} records came back on ${workload.name}.`);
  };
  const figures = ([peer, ...ours]: Times[]): number[] => [
    bytes / 1000 / median(peer!.wall),
    ...ours.flatMap(({ wall, cpu }) => [speedUp(peer!.wall, wall), speedUp(peer!.cpu, cpu)]),
  ];

  const writes = [
    () => peerWrite(peerFile, peerType, peerValues, codec),
    () => data.writeContainer(ourFile, parsed, values, { codec }),
  ];
  for (const write of writes) await write();
  check(await peerRead(ourFile, peerType, peerReader, codec));
  const sizes = statSync(ourFile).size / statSync(peerFile).size;
  if (codec === "deflate")
    writes.push(() => data.writeContainer(ourFile, parsed, values, { codec, level: PEER_LEVEL }));
  const write = reader === undefined ? [...figures(await raceJobs(writes)), sizes] : undefined;

  const reads = await raceJobs([
    async () => {
      check(await peerRead(peerFile, peerType, peerReader, codec));
    },
    async () => {
      let count = 0;
      for await (const { records } of (await data.readContainer(peerFile, { reader: parsedReader })).blocks()) {
        for (sink[0] of records) count++;
      }
      check(count);
    },
    async () => {
      let count = 0;
      for await (sink[0] of await data.readContainer(peerFile, { reader: parsedReader })) count++;
      check(count);
    },
  ]);
  return { read: figures(reads), write };
}

function printFigures(heading: readonly string[], rows: readonly (readonly [string, number[]])[]): void {
  const means = rows[0]![1].map((_, column) => geometricMean(rows.map(([, figures]) => figures[column]!)));
  const lines = [...rows, ["geometric mean", means] as const];
  printTable([heading, ...lines.map(([name, all]) => [name, ...all.map((one, at) => one.toFixed(at === 0 ? 0 : 2))])]);
}

/** The command's output is counted by lines and dropped. It reports its own peak memory as it exits. */
async function decodeLargeFile(data: Data, folder: string, workload: Workload, bytes: number): Promise<string[]> {
  const [file, hook, report] = ["large.avro", "peak.cjs", "peak.txt"].map((name) => join(folder, name));
  const records = repeated(await valuesOf(workload), workload, bytes);
  await data.writeContainer(file!, schemaTextOf(workload.protocol, workload.writer), records);
  const save = `require("node:fs").writeFileSync(${JSON.stringify(report)}, String(process.resourceUsage().maxRSS))`;
  writeFileSync(hook!, `process.on("exit", () => ${save});`);

  const start = performance.now();
  const command = ["--require", hook!, CLI, "decode", file!];
  const child = spawn(process.execPath, command, { cwd: folder, stdio: ["ignore", "pipe", "inherit"] });
  let lines = 0;
  child.stdout.on("data", (chunk: Buffer) => {
    for (let at = -1; (at = chunk.indexOf("\n", at + 1)) >= 0;) lines++;
  });
  const [code] = (await once(child, "close")) as [number];
  if (code !== 0 || lines !== records.length) throw new Error(`decode exited with ${code} after ${lines} lines.`);
  const seconds = (performance.now() - start) / 1000;
  const figures = [statSync(file!).size / 1e6, lines, (Number(readFileSync(report!, "utf8")) * 1024) / 1e6];
  rmSync(file!);
  return [workload.name, ...figures.map((figure) => figure.toFixed(0)), seconds.toFixed(1)];
}

export async function benchContainers(
  folder: string,
  { raceBytes = 16e6, decodeBytes = 1e9 }: ContainerSizes = {},
): Promise<void> {
  mkdirSync(folder, { recursive: true });
  const data = await importBuilt("data");
  const workloads = loadWorkloads();
  for (const codec of raceBytes > 0 ? CODECS : []) {
    const [reads, writes]: [[string, number[]][], [string, number[]][]] = [[], []];
    for (const workload of workloads) {
      const { read, write } = await compareWithAvsc(data, folder, workload, codec, raceBytes);
      reads.push([workload.name, read]);
      if (write) writes.push([workload.name, write]);
    }
    printFigures([`read, ${codec}`, "avsc MB/s", "by block x avsc", "in CPU", "by record x avsc", "in CPU"], reads);
    const sameLevel = codec === "deflate" ? [`level ${PEER_LEVEL} x avsc`, "in CPU"] : [];
    printFigures([`write, ${codec}`, "avsc MB/s", "x avsc", "in CPU", ...sameLevel, "file size x avsc"], writes);
  }
  if (decodeBytes === 0) return;
  printTable([
    ["avrolve decode", "file MB", "records", "peak RSS MB", "seconds"],
    await decodeLargeFile(data, folder, workloads[0]!, decodeBytes),
  ]);
}
