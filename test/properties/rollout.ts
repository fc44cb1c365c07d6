// The rollout advice and `freeze`, held to what the generated builds of each step do with each other's messages.
import fc from "fast-check";
import { generateFiles } from "../../codegen/files.js";
import { withValueType } from "../../codegen/index.js";
import { codecWith, compileCodec } from "../../src/codec/compile.js";
import { PRINTING_ENGINE, WALKING_ENGINE } from "../../src/codec/engine.js";
import { PairChecker } from "../../src/compat/pair/checker.js";
import { namedTypesOf } from "../../src/schema/model.js";
import { resolveDatum } from "../../src/testing/oracle.js";
import { freezeObstacles, rolloutOf } from "../../src/tree/release/build.js";
import { bytesOf, datumOf } from "./binary.js";
import { load } from "./codecs.js";
import { histories, valueOptions } from "./histories.js";
import { attempt, expectedOf, hexOf, holds, REFUSED, same, show, valueOf } from "./outcome.js";

/** How many cases were of each kind. */
export const reached = {
  "any order": 0,
  "readers first": 0,
  "writers first": 0,
  "no safe order": 0,
  widened: 0,
  refused: 0,
};

function protocolAt({ versions, magicByte, options }, released, current) {
  const states = versions.map(({ version, schema }) => ({ version, schema, released: version <= released }));
  return { name: "Crate", versions: states, current, magicByte, options, rules: {} };
}

function buildOf(label, { versions, current, ...settings }) {
  const released = versions.filter((one) => one.released);
  const source = withValueType({ ...settings, versions: released, current: released[current - 1] });
  const { Crate } = load(generateFiles([source], ".js"), "Crate.ts");
  const schemaAt = (version) => versions[version - 1].schema;
  return { label, code: Crate, writes: schemaAt(current), type: schemaAt((Crate.valueType ?? Crate).version) };
}

/** What the build writes, for datums of its current version that it has read. */
function messagesOf({ code, writes }, history) {
  return history.data(writes, 6).flatMap((datum) => {
    const value = attempt("DecodeError", () => code.decode(Uint8Array.from(bytesOf(datum))));
    const message = value === REFUSED ? value : attempt("EncodeError", () => (code.serialize ?? code.encode)(value));
    return message === REFUSED ? [] : [Uint8Array.from(message)];
  });
}

/** Only its content may stop a datum, such as bytes that are no text. No difference between the types may. */
function checkRead(reader, datum, read, subject) {
  holds(!resolveDatum(reader.type, datum.schema, datum).isBreak, () => `${subject()} meets a break`);
  same(attempt("DecodeError", read), expectedOf(reader.type, datum, reader.code.options), subject);
}

function checkReads(reader, writer, history) {
  const { code } = reader;
  const { version, schema } = writer.code;
  // Without a magic byte, the advice lets older code take the writer's schema.
  const decode = code.versions.includes(version)
    ? (bytes) => code.decode(bytes, version)
    : compileCodec(code, { writer: schema }).decode;
  for (const message of messagesOf(writer, history)) {
    const datum = datumOf(writer.writes, message.subarray(code.deserialize ? 2 : 0));
    const subject = () => `The ${reader.label} build reading ${hexOf(message)} of the ${writer.label} one`;
    holds(datum, () => `${subject()} is given no datum of v${version}`);
    checkRead(reader, datum, () => (code.deserialize ?? decode)(message), subject);
  }
}

function checkReadsVersion(reader, { version, schema }, history) {
  for (const datum of history.data(schema, 6)) {
    const bytes = Uint8Array.from(bytesOf(datum));
    const subject = () => `The ${reader.label} build reading ${hexOf(bytes)} of v${version}`;
    checkRead(reader, datum, () => reader.code.decode(bytes, version), subject);
  }
}

/** An int or a long takes -0 as 0. */
const contentOf = (value) => show(value).replaceAll(/-0\b(?!\.)/g, "0");

/** `encode` throws or loses nothing, takes what the current version holds, and is the same in every engine. */
function checkWrites({ code, writes, type }, history) {
  const checker = new PairChecker(code.options);
  const hazards = checker.findings(type, writes).filter(({ rule }) => rule !== "union-tag-changed");
  const hasAlias = namedTypesOf(writes).some(({ fields = [] }) => fields.some(({ aliases }) => aliases.length > 0));
  const own = history.data(type, 8).map((datum) => valueOf(datum, code.options));
  const read = history.data(writes, 8).map((datum) => expectedOf(type, datum, code.options));
  const engines = [PRINTING_ENGINE, WALKING_ENGINE].map((engine) => codecWith(engine, code));
  for (const [index, value] of [...own, ...read].entries()) {
    if (value === REFUSED) continue;
    const subject = () => `Writing ${show(value)} as v${code.version}`;
    const [bytes, ...others] = [code, ...engines].map(({ encode }) => {
      try {
        return hexOf(encode(value));
      } catch (error) {
        if (error.name !== "EncodeError") throw error;
        return { path: error.path, expected: error.expected, actual: error.actual };
      }
    });
    for (const other of others) same(other, bytes, subject);
    if (typeof bytes !== "string") {
      holds(index < own.length || hazards.length > 0, () => `${subject()} is refused: ${show(bytes)}`);
      continue;
    }
    // A field that only the current version has an alias for is written under that name, and is not read back.
    if (!hasAlias) same(contentOf(code.decode(Buffer.from(bytes, "hex"))), contentOf(value), subject);
  }
}

const steps = fc.record({ current: fc.nat(), to: fc.nat(), released: fc.nat(), isFramed: fc.boolean() });

export const rollout = fc.property(histories(3), valueOptions, fc.noBias(steps), (history, options, step) => {
  const versions = history.versions();
  const pick = (number, least, most) => least + (number % (most - least + 1));
  const current = pick(step.current, 1, versions.length - 1);
  const to = pick(step.to, current + 1, versions.length);
  // Running code may have frozen some versions already, the new one and later ones among them.
  const released = pick(step.released, current, versions.length);
  const settings = { versions, options, magicByte: step.isFramed ? 7 : undefined };
  const running = protocolAt(settings, released, current);
  const [pinned, promoting] = [current, to].map((writes) => protocolAt(settings, Math.max(released, to), writes));
  const before = buildOf("running", running);
  const promoted = buildOf("promoted", promoting);
  // `freeze` and a `pin` back leave the same tree.
  const frozen = buildOf("frozen or pinned", pinned);

  const next = { version: to, schema: versions[to - 1].schema };
  const earlier = running.versions.filter(({ version, released }) => released && version < to);
  const canFreeze = freezeObstacles(running, to).length === 0;
  // As `check` gives it before the change, and as the gate does for the branch that promotes.
  for (const protocol of [running, promoting]) {
    const { order, rollbackSafe, needsFreeze, reason } = rolloutOf(protocol, next, earlier, released >= to, running);
    if (protocol === running) reached[order]++;
    const oldReadsNew = rollbackSafe || order === "any order" || order === "writers first";
    for (const old of [before, frozen]) {
      if (oldReadsNew) checkReads(old, promoted, history);
      if (order === "any order" || order === "readers first") checkReads(promoted, old, history);
    }
    holds(canFreeze || !(needsFreeze || /Freeze v|froze/.test(reason)), () => `freeze refuses, despite: ${reason}`);
  }

  for (const build of [before, frozen, promoted]) {
    const claimed = versions.filter(
      ({ version }) => version >= build.code.version && build.code.versions.includes(version),
    );
    for (const version of claimed) checkReadsVersion(build, version, history);
  }
  checkReads(before, frozen, history);
  if (frozen.code.valueType) {
    reached.widened++;
    checkWrites(frozen, history);
  }
  if (!canFreeze) return void reached.refused++;
  checkReads(frozen, promoted, history);
  checkReads(frozen, before, history);
  same(frozen.code.versions.length, Math.max(released, to), () => "The number of versions that the frozen build reads");
  const checker = new PairChecker(options);
  for (const older of versions.slice(0, current)) {
    if (checker.canRead(before.type, older.schema)) checkReadsVersion(frozen, older, history);
  }
});
