// What a command's handler is given. usage.test.ts has the mistakes that a user is likely to make.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { callsIn, parseCalls } from "../support/command-lines.js";
import { ROOT } from "../support/project.js";

/** Each case is a line's words, and the part of the outcome that is expected. */
function expectOutcomes(cases) {
  const outcomes = parseCalls(cases.map(([words]) => words));
  expect(outcomes.map((outcome, index) => ({ words: cases[index][0], ...outcome }))).toMatchObject(
    cases.map(([words, expected]) => ({ words, ...expected })),
  );
}

test("every command line in the manual of 0.1.0 is parsed as that release parsed it", () => {
  const rows = readFileSync(join(ROOT, "test/cli/manual-0.1.0.jsonl"), "utf8").trimEnd().split("\n");
  expectOutcomes(rows.map((row) => JSON.parse(row)).map(({ line, ...expected }) => [callsIn(line)[0], expected]));
});

const VALUES = ["007", "1e3", "0x10", "-5", "-1e3", "-5x", "true", "false", "a.b", "a=b", "'a'", '"a"', "-", "a\nb"];

test("a value arrives as it was typed, wherever it stands", () => {
  const placesOf = (value) => [
    [["get", "users", value], { key: value }],
    [["decode", "--hex", value, value], { hex: true, file: [value, value] }],
    [["random", "--output", value], { output: value }],
    [["random", `--output=${value}`], { output: value }],
    [["random", `-o=${value}`], { output: value }],
    [["-o", value, "random"], { output: value }],
    [["write", "--delete", value, "users", `--delete=${value}`], { name: "users", delete: [value, value] }],
    [["check", `--config=${value}`, value, "--config", value], { config: [value, value, value], path: [] }],
    [["check", "--registry", value], { registry: value }],
    [["check", `--registry=${value}`], { registry: value }],
  ];
  expectOutcomes(VALUES.flatMap(placesOf).map(([words, argv]) => [words, { argv }]));
});

test("after --, every word is an argument", () => {
  expectOutcomes([
    ...[...VALUES, "", "--", "--help", "-x"].map((key) => [["get", "users", "--", key], { argv: { key } }]),
    [["check", "--config", "a", "--", "b"], { argv: { config: ["a"], path: ["b"] } }],
    [["check", "--registry", "--", "b"], { argv: { registry: true, path: ["b"] } }],
  ]);
});

test("switches, short options and options before the command are read", () => {
  const cases = [
    ["tail t --no-follow", { follow: false }],
    ["tail t --follow=false", { follow: false }],
    ["tail t --no-follow --follow=true", { follow: true }],
    ["promote P --no-registry", { registry: false }],
    ["check --registry --witnesses", { registry: true, witnesses: true, inherited: false }],
    ["random -n1_000 -o1.json", { count: "1_000", output: "1.json" }],
    ["-n3 random", { count: "3" }],
    ["--log status store --format json status", { log: "status", format: "json" }],
  ];
  expectOutcomes(cases.map(([line, argv]) => [line.split(" "), { argv }]));
});

test("what yargs would accept or guess at is refused", () => {
  const cases = [
    ["bump --_ Order", "has no option --_."],
    ["bump Order ---", "has no option ---."],
    ["random --p Order", "has no option --p."],
    ["random -protocol Order", "has no option -protocol."],
    ["status --out.x 1", "has no option --out.x."],
    ["status --no-out", "has no option --no-out."],
    ["status --constructor", "has no option --constructor."],
    ["status --out --nonsense", "--out needs a value."],
    ["status --out -- x", "--out needs a value."],
    ["check --config a b --config", "--config needs a value."],
    ["write users --delete a --delete=", "--delete needs a value."],
    ["random -o a --output b", "--output is given more than once."],
    ["check --no-registry --registry", "--registry is given more than once."],
    ["random Order --schema a.avsc", "--protocol does not go with --schema."],
  ];
  expectOutcomes(cases.map(([line, text]) => [line.split(" "), { message: expect.stringContaining(text) }]));
});
