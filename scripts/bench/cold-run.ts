// Makes one cold start, in a process of its own, and prints the milliseconds that loading and the first calls take.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import type { Protocol } from "../../src/wire/index.js";

export interface ColdStart {
  readonly codec: "generated" | "compileCodec" | "avsc";
  /** The generated module, or the schema. */
  readonly file: string;
  readonly protocol: string;
  readonly hexes: readonly string[];
}

type Codec = Pick<Protocol<unknown>, "encode" | "decode">;

const { codec, file, protocol, hexes } = JSON.parse(readFileSync(0, "utf8")) as ColdStart;
const calls = hexes.length > 0 ? 1000 : 0;

async function load(): Promise<Codec> {
  if (codec === "generated") return ((await import(pathToFileURL(file).href)) as Record<string, Codec>)[protocol]!;
  const schema = readFileSync(file, "utf8");
  if (codec === "compileCodec") {
    const built = (await import(pathToFileURL("dist/index.js").href)) as typeof import("avrolve");
    return built.compileCodec(schema);
  }
  const type = (await import("avsc")).default.Type.forSchema(JSON.parse(schema) as never);
  return {
    encode: (value) => type.toBuffer(value) as Buffer<ArrayBuffer>,
    decode: (bytes): unknown => type.fromBuffer(bytes as Buffer),
  };
}

const messages = hexes.map((hex) => Buffer.from(hex, "hex"));
const values: unknown[] = [];
const times = [performance.now()];
const { encode, decode } = await load();
times.push(performance.now());
for (let call = 0; call < calls; call++) values[call % messages.length] = decode(messages[call % messages.length]!);
times.push(performance.now());
for (let call = 0; call < calls; call++) encode(values[call % values.length]);
times.push(performance.now());
console.log(JSON.stringify(times.slice(1).map((time, index) => time - times[index]!)));
