// Measures JSON lines beside the engine's own JSON, which checks nothing and loses longs, and beside avsc's.
import avsc from "avsc";
import { compileJson } from "../../src/data/json/codec.js";
import { type Contender, median, printTable, race, speedUp } from "./measure.js";

const SCHEMA = JSON.stringify({
  type: "record",
  name: "Account",
  fields: [
    { name: "id", type: "long" },
    { name: "name", type: "string" },
    { name: "email", type: ["null", "string"] },
    { name: "score", type: "double" },
    { name: "active", type: "boolean" },
  ],
});

export function benchJson(): void {
  const plain = Array.from({ length: 256 }, (_, index) => ({
    id: 1_000_000 + index * 7919,
    name: `account number ${index}`,
    email: index % 8 === 0 ? null : `user${index}@example.com`,
    score: index * 1.25,
    active: index % 2 === 0,
  }));
  const ours = compileJson(SCHEMA);
  const type = avsc.Type.forSchema(JSON.parse(SCHEMA) as avsc.Schema);
  const lines = plain.map((record) => JSON.stringify(record));
  const jobs: Record<string, readonly [Contender, Contender, Contender]> = {
    read: [
      { call: ours.parse, inputs: lines },
      { call: JSON.parse, inputs: lines },
      { call: (line: string): unknown => type.fromString(line), inputs: plain.map((record) => type.toString(record)) },
    ],
    // Taking the length in bytes makes each pay for a flat string.
    print: [
      { call: (value) => Buffer.byteLength(ours.print(value)), inputs: lines.map(ours.parse) },
      { call: (value) => Buffer.byteLength(JSON.stringify(value)), inputs: plain },
      { call: (value) => Buffer.byteLength(type.toString(value)), inputs: plain },
    ],
  };
  const nanos = race(Object.values(jobs).flat());
  const rows = Object.entries(jobs).map(([job, [own, ...peers]]) => [
    job,
    median(nanos.get(own)!).toFixed(0),
    ...peers.map((peer) => `${speedUp(nanos.get(peer)!, nanos.get(own)!).toFixed(2)}x`),
  ]);
  printTable([["JSON lines of 100 bytes", "ns", "against JSON", "against avsc"], ...rows]);
}
