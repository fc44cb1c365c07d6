import { describe, expect, test } from "@jest/globals";
import MarkdownIt from "markdown-it";
import { FORMATS } from "../../src/report/format.js";
import { RULES } from "../../src/tree/check/rules.js";
import { FILE, finding, inherited, print, withWitness, xmlElements } from "./support.js";

const parsed = (...args) => JSON.parse(print(...args));
const BARE = { rule: "unlisted", severity: "warning", message: "About nothing.", path: "" };
const ADVICE = [
  {
    protocol: "Order",
    version: 2,
    order: "readers first",
    rollbackSafe: false,
    needsFreeze: false,
    text: "Readers first.",
  },
];

describe.each(FORMATS)("%s", (format) => {
  test("computes no witness unless asked", () => {
    let calls = 0;
    const lazy = withWitness(() => (calls++, { value: 1, hex: "c0ffee" }));
    print(format, [lazy]);
    expect(calls).toBe(0);
    expect(print(format, [lazy], { witnesses: true })).toContain("c0ffee");
  });

  test("prints a finding that has no place", () => {
    expect(print(format, [BARE])).toContain("About nothing.");
    expect(print(format, [BARE])).not.toContain("undefined");
  });

  test("lists inherited notes only when asked, unless it is JSON", () => {
    expect(print(format, [inherited()]).includes("has no default")).toBe(format === "json");
    expect(print(format, [inherited()], { inherited: true })).toContain("has no default");
  });

  test("speaks of no version or lock where schemas are edited in place", () => {
    const place = { version: undefined, file: "schemas/shop.avdl" };
    const context = {
      checked: { protocols: ["Order"], base: "main" },
      advice: [{ ...ADVICE[0], version: undefined }],
      rules: {},
    };
    const findings = [finding(place), inherited(place), inherited({ ...place, protocol: undefined })];
    for (const asked of [false, true]) {
      const text = print(format, findings, { ...context, inherited: asked });
      expect(text).not.toMatch(/undefined|lock(?:ed)?\b|\bversions?\b(?!["=])|tree|Order v/);
      expect(text.includes("It was already so at main")).toBe(asked && format !== "json");
    }
  });

  test("gives the reason for a waiver", () => {
    expect(print(format, [finding({ severity: "note", waived: "Never written." })])).toContain("Never written.");
  });
});

test.each(["text", "json", "github", "junit", "markdown"])("%s gives the rollout advice", (format) => {
  expect(print(format, [], { advice: ADVICE })).toContain("Readers first.");
});

describe("json", () => {
  test("is ok unless there is an error", () => {
    expect(parsed("json", [BARE])).toEqual({ ok: true, findings: [BARE], reportVersion: 1, advice: [] });
    expect(parsed("json", [finding()])).toMatchObject({ ok: false, findings: [finding()] });
  });

  test("loses nothing of a witness", () => {
    const value = {
      long: -(2n ** 63n),
      bytes: Buffer.from([0, 255]),
      map: new Map([["__proto__", [new Date(1)]]]),
      floats: [NaN, -Infinity, -0, 1.5],
      nothing: null,
    };
    const { witness } = parsed("json", [withWitness(() => ({ value, hex: "00" }))], { witnesses: true }).findings[0];
    expect(JSON.stringify(witness.value)).toBe(
      '{"long":"-9223372036854775808","bytes":"00ff","map":{"__proto__":["1970-01-01T00:00:00.001Z"]},' +
        '"floats":["NaN","-Infinity","-0",1.5],"nothing":null}',
    );
  });
});

describe("github", () => {
  test("annotates the worst first", () => {
    expect(print("github", [{ ...BARE, severity: "note" }, finding()]).split("\n")).toEqual([
      `::error file=${FILE},line=2,col=3,title=a-break::Order v2, items[].id: The field has no default.%0Afix: Add one.`,
      "::notice title=unlisted::About nothing.",
      "Failed with 1 error, 1 note. Checked 2 versions of 1 protocol.",
      "",
    ]);
  });

  test("escapes what would end a property or a message", () => {
    expect(print("github", [{ ...BARE, file: "a,b::c%.avsc", message: "100%0A" }])).toContain(
      "::warning file=a%2Cb%3A%3Ac%25.avsc,title=unlisted::100%250A\n",
    );
  });

  test("makes no annotation of inherited notes", () => {
    expect(print("github", [inherited()])).not.toContain("::");
  });
});

describe("gitlab", () => {
  const fingerprints = (findings) => parsed("gitlab", findings).map((issue) => issue.fingerprint);

  test("gives each issue every required key", () => {
    expect(parsed("gitlab", [finding(), BARE])).toEqual([
      {
        description: "Order v2, items[].id: The field has no default. fix: Add one.",
        check_name: "a-break",
        fingerprint: expect.stringMatching(/^[0-9a-f]{32}$/),
        severity: "critical",
        location: { path: FILE, lines: { begin: 2 } },
      },
      expect.objectContaining({ severity: "minor", location: { path: "avrolve.json", lines: { begin: 1 } } }),
    ]);
  });

  test("a fingerprint outlives moved lines and the mending of a neighbour", () => {
    const before = fingerprints([finding({ message: "Another." }), finding({ message: "See a.avsc:3:4." })]);
    expect(fingerprints([finding({ line: 90, column: 1, message: "See a.avsc:91:4." })])).toEqual([before[1]]);
  });

  test("without a version, a fingerprint outlives the base's name and its new commits", () => {
    const against = (base, commit, path = "id") => {
      const message = `Order.id has no default, and ${base} does not write it, nor ${commit}. This breaks ${commit} to ${base}.`;
      return parsed("gitlab", [finding({ version: undefined, message, path })], { checked: { protocols: [], base } })[0]
        .fingerprint;
    };
    expect(against("origin/main", "3fa9c1e")).toBe(against("HEAD~1", "b77d020"));
    expect(against("main", "3fa9c1e")).not.toBe(against("main", "3fa9c1e", "note"));
  });

  test("findings that differ only in their lines have different fingerprints", () => {
    expect(new Set(fingerprints([finding(), finding({ line: 3 }), finding({ line: 4 })])).size).toBe(3);
  });
});

describe("sarif", () => {
  const run = (findings) => parsed("sarif", findings).runs[0];

  test("points each result at its rule and its place", () => {
    const { tool, results } = run([finding({ file: "my protocols/#1.avsc" }), BARE]);
    expect(results.map(({ ruleIndex }) => tool.driver.rules[ruleIndex].id)).toEqual(["a-break", "unlisted"]);
    expect(results.map(({ level }) => level)).toEqual(["error", "warning"]);
    expect(results.map(({ locations }) => locations[0].physicalLocation)).toEqual([
      {
        artifactLocation: { uri: "my%20protocols/%231.avsc" },
        region: { startLine: 2, startColumn: 3, endLine: 2, endColumn: 7 },
      },
      { artifactLocation: { uri: "avrolve.json" }, region: { startLine: 1, startColumn: 1, endLine: 1, endColumn: 2 } },
    ]);
    expect(tool.driver.rules.find(({ id }) => id === "optional").defaultConfiguration).toEqual({ enabled: false });
  });

  test.each([
    ['"a\\"b", 1', '"a\\"b"'],
    ["-1.5e3}", "-1.5e3"],
    ['{ "a": ["}"] }, {}', '{ "a": ["}"] }'],
    ['{ "name": "id",  ', '{ "name": "id",'],
    ["shop.Größe size;", "shop.Größe"],
    ["`error` name;", "`error`"],
  ])("ends a region in %s after %s", (line, expected) => {
    const log = parsed("sarif", [finding()], { source: `\ufeff{\r\n  ${line}\r\n}` });
    const { region } = log.runs[0].results[0].locations[0].physicalLocation;
    expect(region).toEqual({ startLine: 2, startColumn: 3, endLine: 2, endColumn: 3 + expected.length });
  });

  test("gives GitHub a fingerprint of each finding, also of two on one line, which outlives a move", () => {
    const hashes = (line) =>
      run([finding({ line }), finding({ line, path: "note" })]).results.map(
        (one) => one.partialFingerprints.primaryLocationLineHash,
      );
    expect(new Set(hashes(2)).size).toBe(2);
    expect(hashes(9)).toEqual(hashes(2));
    expect(hashes(2)[0]).toMatch(/^[0-9a-f]{16}:1$/);
  });

  test("describes every rule as GitHub requires", () => {
    for (const rule of parsed("sarif", [BARE], { rules: RULES }).runs[0].tool.driver.rules) {
      for (const { text } of [rule.shortDescription, rule.fullDescription, rule.help])
        expect(text).toMatch(/^.{1,1024}$/s);
    }
  });

  test("makes a waiver a suppression", () => {
    const [result] = run([finding({ severity: "note", waived: "Never written." })]).results;
    expect(result.suppressions).toEqual([{ kind: "external", justification: "Never written." }]);
  });

  test("lets no text become a placeholder or a link", () => {
    expect(run([{ ...BARE, message: "{0} [here](1)" }]).results[0].message.text).toBe("{{0}} [here] (1)");
  });
});

describe("junit", () => {
  const named = (xml, name) => xmlElements(xml).filter((element) => element.name === name);

  test("fails a test for each error, and passes one for each sound protocol", () => {
    const checked = { protocols: ["Order", "User"], versions: 3 };
    const xml = print("junit", [finding(), finding({ line: 9 }), BARE], { checked });
    expect(named(xml, "testsuites")[0].attributes).toMatchObject({ tests: "5", failures: "2" });
    expect(named(xml, "testsuite").map(({ attributes: { name, tests, failures } }) => [name, tests, failures])).toEqual(
      [
        ["Order", "2", "2"],
        ["User", "1", "0"],
        ["(tree)", "2", "0"],
      ],
    );
    expect(named(xml, "failure")[0].text).toContain(`at ${FILE}:2:3`);
    const [first, second] = named(xml, "testcase");
    expect(second.attributes.name).toBe(`${first.attributes.name} (2)`);
  });

  test("keeps markup as text", () => {
    const message = `]]> <a b="c"> &amp; '`;
    expect(named(print("junit", [finding({ message })]), "failure")[0].attributes.message).toBe(message);
  });

  test("has a test even for an empty tree", () => {
    expect(named(print("junit", [], { checked: { protocols: [], versions: 0 } }), "testcase")).toHaveLength(1);
  });
});

describe("markdown", () => {
  test("keeps a run of spaces, by putting it into a code span", () => {
    const message = 'The default changes from "a b" to "a   b".';
    const html = new MarkdownIt().render(print("markdown", [finding({ message })]));
    expect(html).toContain("to <code>&quot;a   b&quot;</code>.");
  });

  test("renders a finding with its names as code", () => {
    const html = new MarkdownIt().render(print("markdown", [finding({ fix: "Run `avrolve bump A` on a_b<C>." })]));
    expect(html).toContain("<h2>avrolve: Failed with 1 error.</h2>");
    expect(html).toContain("Run <code>avrolve bump A</code> on <code>a_b&lt;C&gt;</code>.");
    expect(html).toContain("<pre>");
  });

  const change = (kind, path, description) => ({ kind, path, description, location: { line: 1, column: 1 } });
  const changed = (protocol, changes) => ({ protocol, status: "changed", from: "v1", to: "v2", changes });

  test("lists what changed, even when it passes", () => {
    const note = change("field-added", "note", "Order.note is added.");
    const changes = [
      changed("Order", [change("doc", "", "The doc of Order changes."), note]),
      { ...changed("Money", [note]), from: "main", to: "the new version", reaches: ["Order", "Refund"] },
      changed("Copy", [note]),
      changed("Twin", [note]),
      changed("Bumped", []),
      { protocol: "User", status: "added", changes: [] },
      { protocol: "Cart", status: "removed", from: "main", changes: [] },
    ];
    expect(print("markdown", [], { changes }).trimEnd().split("\n\n").slice(1)).toEqual([
      "## avrolve: Passed.",
      "Checked 2 versions of 1 protocol.",
      "### Changes",
      "`Order`: 2 changes from v1 to v2.",
      "- `(root)`: The doc of Order changes.\n- `note`: Order.note is added.",
      "`Money`: 1 change from main to the new version. It reaches `Order, Refund`.",
      "- `note`: Order.note is added.",
      "`Copy, Twin`: 1 change from v1 to v2.",
      "- `note`: Order.note is added.",
      "`Bumped`: no change from v1 to v2.",
      "`User`: new.",
      "`Cart`: removed since main.",
    ]);
  });

  test("lets neither a long list nor docs crowd out a change of meaning", () => {
    const docs = Array.from({ length: 5000 }, (_, index) => change("doc", `f${index}`, "The doc changes."));
    const changes = [changed("Wide", [...docs, change("type", "last", "It is a long.")]), changed("Order", [docs[0]])];
    const text = print("markdown", [], { changes });
    expect(Buffer.byteLength(text)).toBeLessThan(65_536);
    expect(text).toContain("It is a long.");
    expect(text).toContain("`Order`: 1 change from v1 to v2.\n\n- `f0`");
    expect(text).toContain(`Left out for size: ${5001 - text.match(/The doc changes/g).length} changes.`);
  });

  test.each([1, 30, 3000])(
    "stays within GitHub's limit with %i changed protocols, and says what it left out",
    (protocols) => {
      const long = "日".repeat(9000);
      const many = (length, make) => Array.from({ length }, (_, index) => make(index));
      const warnings = many(3000, (index) => finding({ rule: `rule-${index}`, severity: "warning", message: long }));
      const history = many(20, (index) => inherited({ protocol: `${index}${long}` }));
      const advice = many(3000, (index) => ({ ...ADVICE[0], text: `Wait ${index} days.` }));
      const changes = many(protocols, (index) =>
        changed(
          `P${index}`,
          many(20, (at) => change("type", `f${index}_${at}`, "日".repeat(900))),
        ),
      );
      const text = print("markdown", [...warnings, ...history, finding()], { advice, changes });
      expect(Buffer.byteLength(text)).toBeLessThan(65_536);
      expect(text).toContain("**error**");
      expect(text).toContain("`P0`: 20 changes");
      expect(text).toContain(`Left out for size: ${3000 - text.match(/\*\*warning\*\*/g).length} warnings.`);
      expect(text.match(/Left out for size: \d+ lines/g)).toHaveLength(2);
      expect(text.includes("more protocols._")).toBe(protocols === 3000);
    },
  );
});
