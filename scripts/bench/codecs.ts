import type { Protocol } from "../../src/wire/index.js";
import { generate } from "./generated.js";
import { type Heat, requireAgreement, runHeats } from "./heats.js";
import { avroJsJobs, avscJobs, type Jobs, jsonJobs, protobufJobs } from "./peers.js";
import { importBuilt, schemaTextOf } from "./tree.js";
import { loadWorkloads, type Workload } from "./workloads.js";

async function heatOf(workload: Workload, protocol: Protocol<unknown>): Promise<Heat> {
  const { name, messages } = workload;
  const reader = schemaTextOf(workload.protocol, workload.reader);
  const writer = schemaTextOf(workload.protocol, workload.writer);
  const { compileCodec } = await importBuilt();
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

export async function benchCodecs(folder: string): Promise<void> {
  const workloads = loadWorkloads();
  const protocols = await generate(folder, workloads);
  runHeats(await Promise.all(workloads.map((one) => heatOf(one, protocols[one.protocol]!))));
}
