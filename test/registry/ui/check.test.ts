// Holds the page's Check to a real registration: the page's own code gives its verdict, and the draft is then registered.
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { Api } from "../../../src/registry/ui/page/api.js";
import { BLANK, checkDraft, draftOf } from "../../../src/registry/ui/page/check/draft.js";
import { Subject } from "../../../src/registry/ui/page/subject.js";
import { enumOf, record, withDefault } from "../../support/schemas.js";
import { startRegistry } from "../support.js";

const LEVELS = ["NONE", "BACKWARD", "FORWARD", "FULL", "BACKWARD_TRANSITIVE", "FULL_TRANSITIVE"];
const FIELDS = {
  id: "int",
  note: withDefault("string", " "),
  // Normalizing spells it 1.0.
  ratio: withDefault("double", 1),
  bad: withDefault("int", "none"),
  state: withDefault("State", "NEW"),
};

const rarely = (arbitrary) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 3 }, { arbitrary, weight: 1 });
const subject = fc.constantFrom("orders", "orders", "orders", "nickname");
const metadata = rarely(fc.constantFrom({}, { properties: { major: "1" } }, { properties: { major: "2" } }));
const version = fc.integer({ min: 1, max: 3 });

/** A registration's body. The type State comes from one version of its subject, from two, or from nowhere. */
const body = fc
  .record({
    names: fc.subarray(["id", "note", "ratio", "state"]),
    isBad: rarely(fc.constant(true)),
    states: fc.constantFrom([1], [1], [2], [-1], [1, 2], []),
    metadata,
  })
  .map(({ names, isBad, states, metadata }) => ({
    schema: JSON.stringify(
      record("Order", Object.fromEntries([...names, ...(isBad ? ["bad"] : [])].map((name) => [name, FIELDS[name]]))),
    ),
    references: (names.includes("state") ? states : []).map((version, at) => ({
      name: `State${at || ""}`,
      subject: "state",
      version,
    })),
    metadata,
  }));

const config = fc.oneof(
  fc.record({ compatibility: fc.constantFrom(...LEVELS) }),
  fc.constantFrom(
    { compatibilityGroup: "major" },
    { normalize: true },
    { validateNewSchemas: false },
    { defaultMetadata: { properties: { major: "1" } } },
  ),
);
const step = fc.oneof(
  {
    weight: 6,
    arbitrary: fc.record({
      kind: fc.constant("type"),
      subject,
      body,
      attempts: fc.array(fc.boolean(), { minLength: 1, maxLength: 2 }),
    }),
  },
  { weight: 3, arbitrary: fc.record({ kind: fc.constant("start from"), version }) },
  { weight: 1, arbitrary: fc.record({ kind: fc.constant("import"), body }) },
  {
    weight: 2,
    arbitrary: fc.record({
      kind: fc.constant("delete"),
      subject: fc.constantFrom("orders", "state"),
      version,
      permanent: fc.boolean(),
    }),
  },
  { weight: 2, arbitrary: fc.record({ kind: fc.constant("config"), scope: fc.constantFrom("orders", ""), config }) },
  {
    weight: 1,
    arbitrary: fc.record({
      kind: fc.constant("mode"),
      scope: fc.constantFrom("orders", ""),
      mode: fc.constantFrom("READONLY", "IMPORT", "READWRITE", "READWRITE"),
    }),
  },
  { weight: 1, arbitrary: fc.record({ kind: fc.constant("alias") }) },
);

function typed({ schema, references, metadata }, normalize) {
  const rows = references.map((one) => ({ ...one, version: one.version === -1 ? "latest" : String(one.version) }));
  return { schema, references: rows, metadata: metadata ? JSON.stringify(metadata) : "", normalize };
}

test("the page's Check says what registering the draft then does, and stores nothing", async () => {
  const { url, call, register } = await startRegistry({ database: ":memory:" });
  const api = new Api(url);
  const seen = new Set();
  let [runs, lastImported] = [0, 0];

  async function history(steps) {
    // Each history has a context of its own, but for the first.
    const prefix = runs++ === 0 ? "" : `:.run${runs}:`;
    const stored = () => call("GET", `/schemas?deleted=true&subjectPrefix=${prefix}`);
    for (const symbols of [["NEW"], ["NEW", "PAID"]]) await register(`${prefix}state`, enumOf("State", symbols));

    async function compare(name, draft, sent) {
      const before = await stored();
      const { headline, ...trial } = await checkDraft(api, name, draft);
      expect(await stored()).toEqual(before);
      const answer = await call("POST", `/subjects/${name}/versions?normalize=${draft.normalize}`, sent);
      seen.add(answer.error_code ?? trial.outcome);
      if (answer.error_code) {
        expect([headline, trial.refusal]).toEqual([`Would be refused, with error ${answer.error_code}`, answer]);
        return;
      }
      const isIt = (one) => one.subject === trial.subject && one.version === answer.version && !one.deleted;
      expect((await stored()).find(isIt)).toMatchObject({ id: answer.id });
      expect(headline).toBe(
        before.some(isIt)
          ? `Already registered as v${answer.version}, with the id ${answer.id}`
          : `Would be registered as v${answer.version}`,
      );
      expect(trial.findings.filter(({ severity }) => severity === "error")).toEqual([]);
    }

    const orders = `${prefix}orders`;
    for (const one of steps) {
      if (one.kind === "type") {
        for (const normalize of one.attempts) await compare(prefix + one.subject, typed(one.body, normalize), one.body);
      }
      if (one.kind === "start from") {
        const opened = new Subject(api, await api.overview(orders));
        if (!opened.summary(one.version)) continue;
        const { schema, references, metadata } = await call(
          "GET",
          `/subjects/${orders}/versions/${one.version}?deleted=true`,
        );
        const draft = draftOf(await opened.source(one.version));
        expect(JSON.parse(draft.schema)).toEqual(JSON.parse(schema));
        // The layout is the draft's, since a refusal names lines and columns.
        await compare(orders, draft, { schema: draft.schema, references, metadata });
      }
      if (one.kind === "import") {
        await call("PUT", `/mode/${orders}?force=true`, { mode: "IMPORT" });
        const schema = JSON.parse(one.body.schema);
        schema.fields = [
          ...schema.fields.filter(({ name }) => name !== "bad"),
          ...record("R", { bad: FIELDS.bad }).fields,
        ];
        if (
          (await register(orders, schema, { ...one.body, schema: JSON.stringify(schema), id: (lastImported += 100) }))
            .id
        )
          seen.add("import");
        await call("DELETE", `/mode/${orders}`);
      }
      if (one.kind === "delete") {
        const target = `/subjects/${prefix}${one.subject}/versions/${one.version}`;
        for (const query of one.permanent ? ["", "?permanent=true"] : [""]) await call("DELETE", target + query);
      }
      if (one.kind === "config") await call("PUT", `/config/${prefix}${one.scope}`, one.config);
      if (one.kind === "mode") await call("PUT", `/mode/${prefix}${one.scope}?force=true`, { mode: one.mode });
      if (one.kind === "alias") await call("PUT", `/config/${prefix}nickname`, { alias: "orders" });
    }
  }
  await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 8, maxLength: 20 }), history), { seed: 1, numRuns: 60 });
  expect([...seen].sort()).toEqual([40901, 42201, 42205, "import", "known", "new"]);
});

test("a draft that cannot be sent says which part is wrong", async () => {
  const api = new Api((await startRegistry({ database: ":memory:" })).url);
  const check = (parts) => checkDraft(api, "..", { ...BLANK, schema: '"int"', ...parts });
  await expect(check({ metadata: "{" })).rejects.toThrow("The metadata is not JSON.");
  await expect(check({ references: [{ name: "", subject: "a", version: "x" }] })).rejects.toThrow("reference to a");
  expect(await check({ references: [{ name: "", subject: "", version: "" }] })).toMatchObject({
    subject: "..",
    outcome: "new",
  });
});
