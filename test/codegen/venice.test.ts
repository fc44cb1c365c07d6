import { beforeAll, expect, test } from "@jest/globals";
import { compileCodec, fingerprint, parseSchema } from "../../src/index.js";
import {
  describeCorpus,
  rowsOf,
  schemaRowsOf,
  veniceProtocols,
  veniceSchema,
  veniceVersions,
} from "../support/corpus.js";
import { generated, source } from "../support/generated.js";
import { outcomeOf } from "../support/outcome.js";
import { fromHex, toHex } from "../support/schemas.js";

function veniceSource(name, last = Infinity) {
  const numbers = veniceVersions(name).filter((version) => version <= last);
  return source(
    name,
    numbers.map((version) => ({ version, schema: veniceSchema(name, version) })),
  );
}

describeCorpus("the code generated for Venice", () => {
  let output;
  let protocols;
  beforeAll(() => {
    output = generated(...veniceProtocols().map((name) => veniceSource(name)));
    protocols = output.load();
  });

  test("compiles under the strictest tsconfig", () => {
    expect(output.errors()).toEqual([]);
  });

  test("agrees with every vector whose reader is the highest version", () => {
    const rows = rowsOf("venice-vectors.jsonl").filter(
      ({ protocol, reader }) => protocols[protocol].version === reader,
    );
    const wrong = rows.filter(({ protocol, writer, hex, readerHex }) => {
      const { decode, encode } = protocols[protocol];
      return outcomeOf((bytes) => decode(bytes, writer), encode, hex) !== (readerHex ?? "DecodeError");
    });
    expect(rows.length).toBeGreaterThan(2000);
    expect(wrong.slice(0, 3)).toEqual([]);
  });

  test("holds every schema, with its fingerprint", () => {
    const histories = Object.assign({}, ...veniceProtocols().map((name) => output.load(`${name}.history.ts`)));
    for (const { protocol, version, sha256 } of rowsOf("venice-fingerprints.jsonl")) {
      const text = histories[`${protocol}History`].schema(version);
      expect(fingerprint(parseSchema(text), "sha256")).toBe(sha256);
      if (version === protocols[protocol].version) expect(protocols[protocol].schema).toBe(text);
    }
  });

  test("writes each older version so that nothing of the value is lost", () => {
    const histories = Object.assign({}, ...veniceProtocols().map((name) => output.load(`${name}.history.ts`)));
    const rows = rowsOf("venice-vectors.jsonl").filter(
      ({ protocol, reader, error }) => protocols[protocol].version === reader && !error,
    );
    let identical = 0;
    let refused = 0;
    for (const { protocol, writer, hex, readerHex } of rows) {
      const { decode, encode } = protocols[protocol];
      let bytes;
      try {
        bytes = histories[`${protocol}History`].encode(decode(fromHex(hex), writer), writer);
      } catch (error) {
        expect(error.message).toMatch(/this version has no default for it/);
        refused++;
        continue;
      }
      expect(toHex(encode(decode(bytes, writer)))).toBe(readerHex);
      expect(() => compileCodec(veniceSchema(protocol, writer)).decode(bytes)).not.toThrow();
      if (toHex(bytes) === hex) identical++;
    }
    // The others had a field that the current version lacks.
    expect(identical).toBeGreaterThan(0.8 * rows.length);
    expect(refused).toBeLessThan(0.1 * rows.length);
  });

  test("lacks the new fields when pinned, and fills them in when not", () => {
    const pins = { PartitionState: 22, StoreMetaValue: 42, AdminOperation: 97 };
    const pinned = generated(...Object.entries(pins).map(([name, pin]) => veniceSource(name, pin)));
    expect(Object.values(pinned.files).join()).not.toMatch(/batchPushRecordCount|etlActiveFabrics/);
    expect(output.files["AdminOperation.ts"]).toMatch(/etlActiveFabrics/);

    const old = pinned.load().PartitionState;
    const [hex] = rowsOf("workloads.jsonl").find(({ name }) => name === "partition-state-v22").hexes;
    const state = old.decode(fromHex(hex));
    expect(protocols.PartitionState.decode(old.encode(state), 22)).toMatchObject({
      ...state,
      batchPushRecordCount: 0n,
    });
  });
});

describeCorpus("the code generated for the synthetic pairs and cases", () => {
  const rows = () => [
    ...schemaRowsOf("pairs.jsonl"),
    ...schemaRowsOf("cases.jsonl").filter((row) => row.expect !== "invalid-schema"),
  ];
  const sourceOf = ({ reader, writer }, index, options) =>
    source(
      `P${index}`,
      [writer, reader].map((text, version) => ({ version, schema: parseSchema(text) })),
      options,
    );

  test("does as compileCodec does", () => {
    const all = rows().filter(({ hex }) => hex !== undefined);
    const protocols = generated(...all.map((row, index) => sourceOf(row, index, { logicalTypes: "raw" }))).load();
    const wrong = all.filter(({ reader, writer, hex }, index) => {
      const { decode, encode } = protocols[`P${index}`];
      const compiled = compileCodec(reader, { writer, logicalTypes: "raw" });
      return outcomeOf((bytes) => decode(bytes, 0), encode, hex) !== outcomeOf(compiled.decode, compiled.encode, hex);
    });
    expect(wrong.map(({ id }) => id)).toEqual([]);
  });

  test("compiles under the strictest tsconfig, with each option", () => {
    const options = [
      {},
      { longs: "number", maps: "object" },
      { logicalTypes: "raw", copyBytes: true },
      { values: "avsc" },
    ];
    expect(
      generated(...rows().map((row, index) => sourceOf(row, index, options[index % options.length]))).errors(),
    ).toEqual([]);
  });
});
