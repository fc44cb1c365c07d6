// Converters and Connect's types on random schemas, in every place that makes or takes a value.
import fc from "fast-check";
import { generateFiles } from "../../codegen/files.js";
import { codecWith } from "../../src/codec/compile.js";
import { PRINTING_ENGINE, WALKING_ENGINE } from "../../src/codec/engine.js";
import { fromJson, toJson } from "../../src/data/index.js";
import { LOGICAL_TYPE_NAMES } from "../../src/schema/logical-type.js";
import { parseSchema } from "../../src/schema/parse/parse.js";
import { equals, fromPlain, toPlain } from "../../src/values/index.js";
import { checkOldWriter, checkReading, checkWriting, load } from "./codecs.js";
import { histories, valueOptions } from "./histories.js";
import { holds, REFUSED, same, valueOf } from "./outcome.js";

/** No codec takes a box for what is in it, so a conversion that is missed or made twice shows. */
const box = {
  fromAvro: (boxed, { type }) => ({ boxed, type }),
  toAvro: (value) => ("boxed" in value ? value.boxed : value.unboxable()),
};
const imported = { ...box, from: "boxes", import: "box", alias: "$box" };

const CONNECT_NAMES = {
  int: ["io.debezium.time.Date", "io.debezium.time.Time", "box"],
  long: ["io.debezium.time.NanoTime", "io.debezium.time.MicroTimestamp", "org.apache.kafka.connect.data.Timestamp"],
};

/** Gives about half of the types that are written as objects a `connect.name`. */
function annotated(text, salt) {
  return text.replace(
    /\{\s*"type":\s*"(record|enum|fixed|array|map|int|long)"(?=,\s*"(?!default|aliases))/g,
    (start, type, at) => {
      const names = CONNECT_NAMES[type] ?? ["box"];
      const name = names[(at + salt) % (2 * names.length)];
      return name ? `${start}, "connect.name": "${name}"` : start;
    },
  );
}

function checkJson(schema, datums, options) {
  for (const value of datums.map((datum) => valueOf(datum, options)).filter((one) => one !== REFUSED)) {
    for (const json of ["plain", "avro"]) {
      const text = toJson(schema, value, { ...options, json });
      same(fromJson(schema, text, { ...options, json }), value, () => `Reading ${text}`);
    }
    const text = JSON.stringify(toPlain(schema, value, options));
    const back = fromPlain(schema, JSON.parse(text), options);
    holds(equals(schema, back, value, options), () => `${text} is read as another value`);
  }
}

export const everywhere = fc.property(
  histories(2),
  valueOptions,
  fc.subarray([...LOGICAL_TYPE_NAMES, "unheard-of"]),
  fc.boolean(),
  fc.nat(),
  (history, plain, names, connectTypes, salt) => {
    const converters = Object.fromEntries([...names, "box"].map((name) => [name, imported]));
    const options = { ...plain, connectTypes, converters };
    const versions = history.versions().map((one) => ({ ...one, schema: parseSchema(annotated(one.text, salt)) }));
    const current = versions.at(-1);
    const files = generateFiles([{ name: "Crate", versions, current, magicByte: undefined, options }], ".js");
    const [{ Crate }, { CrateHistory }] = ["Crate.ts", "Crate.history.ts"].map((file) =>
      load(files, file, { boxes: { box } }),
    );
    const compiled = (writer) =>
      [PRINTING_ENGINE, WALKING_ENGINE].map((engine) => codecWith(engine, current.schema, { ...options, writer }));
    const datums = history.data(current.schema, 5);
    // A box cannot leave out a field.
    const wholeOnly = ({ encode, create }) => ({
      encode,
      create: current.schema.attributes["connect.name"] ? undefined : create,
    });
    for (const codec of [Crate, ...compiled(current.schema)])
      checkWriting(wholeOnly(codec), current.schema, datums, options);
    checkJson(current.schema, datums, options);
    for (const writer of versions) {
      const decoders = [
        (bytes) => Crate.decode(bytes, writer.version),
        ...compiled(writer.schema).map(({ decode }) => decode),
      ];
      for (const decode of decoders) checkReading(decode, current, writer, history.data(writer.schema, 4), options);
      checkOldWriter(CrateHistory, current, writer, datums, options);
    }
  },
);
