import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { checkHistory } from "../../src/compat/history/check.js";
import { PairChecker } from "../../src/compat/pair/checker.js";
import { checkCompatibility, parseSchema } from "../../src/index.js";
import {
  describeCorpus,
  notesOf,
  rowsOf,
  schemaRowsOf,
  VENICE,
  veniceSchema,
  veniceVersions,
  widensDecimal,
} from "../support/corpus.js";
import { refusalOf, summary } from "./support.js";

function check(row) {
  const [reader, writer] = [parseSchema(row.reader), parseSchema(row.writer)];
  return { reader, writer, ...checkCompatibility({ reader, writer }) };
}

const errorsOf = (findings) => findings.filter(({ severity }) => severity === "error");
/** Java calls these compatible, though the value changes or the read fails. */
const isStricter = (row) => notesOf(row).some((note) => note === "decimal-ignored" || note === "union-any-branch");

describeCorpus("the checker, on the corpus", () => {
  test("agrees with Java on every pair of Venice's versions", () => {
    const rows = rowsOf("venice-verdicts.jsonl");
    const checker = new PairChecker();
    const wrong = rows.filter(({ protocol, compatible, ...row }) => {
      const [reader, writer] = [veniceSchema(protocol, row.reader), veniceSchema(protocol, row.writer)];
      return (
        checkCompatibility({ reader, writer }).compatible !== compatible ||
        checker.canRead(reader, writer) !== compatible
      );
    });
    expect([rows.length, wrong]).toEqual([13_641, []]);
  }, 60_000);

  test("agrees with Java on the synthetic pairs, and has a witness for every break", () => {
    for (const row of schemaRowsOf("pairs.jsonl")) {
      const { reader, writer, compatible, findings } = check(row);
      expect([row.id, compatible]).toEqual([row.id, row.compatible && !isStricter(row)]);
      for (const error of errorsOf(findings)) refusalOf(error, reader, writer);
    }
  }, 60_000);

  test("warns of each decimal whose precision grows", () => {
    const rows = schemaRowsOf("pairs.jsonl").filter(widensDecimal);
    expect(rows.length).toBeGreaterThan(1);
    for (const row of rows)
      expect(check(row).findings).toContainEqual(
        expect.objectContaining({ rule: "decimal-widened", severity: "warning" }),
      );
  });

  test("finds each kind of break that Java names", () => {
    const rules = {
      NAME_MISMATCH: ["name-mismatch", "missing-union-branch"],
      FIXED_SIZE_MISMATCH: ["fixed-size-changed"],
      MISSING_ENUM_SYMBOLS: ["missing-enum-symbol"],
      READER_FIELD_MISSING_DEFAULT_VALUE: ["field-without-default"],
    };
    const missed = schemaRowsOf("pairs.jsonl").filter((row) => {
      const found = check(row).findings.map(({ rule }) => rule);
      return row.kinds.some((kind) => rules[kind]?.every((rule) => !found.includes(rule)));
    });
    expect(missed.map(({ id, change, kinds }) => [id, change, kinds])).toEqual([]);
  }, 60_000);

  test("gives each case its verdict, and each hazard a warning or a note", () => {
    const rows = schemaRowsOf("cases.jsonl").filter((row) => row.expect !== "invalid-schema");
    const results = new Map(rows.map((row) => [row.id, check(row)]));
    for (const { id, expect: expected } of rows) {
      const { compatible, findings } = results.get(id);
      expect([id, compatible]).toEqual([id, expected !== "incompatible"]);
      if (expected === "hazard") expect([id, findings.length]).toEqual([id, 1]);
    }
    expect(results.get("three-breaks").findings).toHaveLength(3);
    expect(results.get("required-field-in-union-record").findings[0].message).toContain("Lid.colour");
    const remarked = rows.filter((row) => row.expect === "compatible" && results.get(row.id).findings.length > 0);
    expect(remarked.map(({ id }) => id)).toEqual([
      "union-default-second-branch",
      // The bytes are read, and the value that was bare is now tagged.
      "second-record-branch",
      "decimal-invalid-ignored",
      "logicaltype-on-field",
    ]);
  });

  function withV104(edit) {
    const json = JSON.parse(readFileSync(join(VENICE, "AdminOperation/v103/AdminOperation.avsc"), "utf8"));
    edit(json);
    const text = JSON.stringify(json, null, 2);
    const versions = veniceVersions("AdminOperation").map((version) => ({
      version,
      schema: veniceSchema("AdminOperation", version),
    }));
    const findings = checkHistory(
      "AdminOperation",
      [...versions, { version: 104, schema: parseSchema(text) }],
      "FULL_TRANSITIVE",
    );
    return { lines: text.split("\n"), findings, latest: findings.filter(({ version }) => version === 104) };
  }

  test("blames a copy of AdminOperation v103 for nothing, and the versions that added required fields for those", () => {
    const { findings, latest } = withV104(() => undefined);
    expect(latest).toEqual([]);
    const backward = errorsOf(findings).filter(({ message }) => message.includes("(backward)"));
    expect([...new Set(backward.map(({ version }) => version))]).toEqual([6, 9, 10]);
  });

  test("finds one error for a required field in AdminOperation v104, at its line", () => {
    const { lines, latest } = withV104(({ fields }) => {
      const { type } = fields.find(({ name }) => name === "payloadUnion");
      type.find(({ name }) => name === "UpdateStore").fields.push({ name: "crates", type: "int" });
    });
    expect(summary(latest)).toEqual(["v104 field-without-default payloadUnion<UpdateStore>.crates"]);
    expect(lines[latest[0].line]).toContain('"name": "crates"');
    expect(latest[0].message).toContain("v5 to v103");
  });
});
