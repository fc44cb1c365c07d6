import { existsSync } from "node:fs";
import { refuseStaleCode } from "../codec/compile.js";
import { UNCHANGED } from "../codec/converters.js";
import { amend } from "../compat/finding.js";
import { checkHistory } from "../compat/history/check.js";
import { type Level, LEVELS } from "../compat/level.js";
import { requireWholeNumber } from "../data/container/limits.js";
import { meaningDigest } from "../schema/meaning.js";
import { parseSchema } from "../schema/parse/parse.js";
import { suggestOrList } from "../schema/suggest.js";
import type { VersionedSchema } from "../schema/versions.js";
import { DEFAULTS } from "../tree/config/config.js";
import { loadTree } from "../tree/load/load.js";
import { findProtocol } from "../tree/lookup.js";
import type { Reconvertible } from "../wire/converting.js";
import { describe } from "../wire/fault.js";
import type { FramedHistory, FramedProtocol, History, Protocol } from "../wire/protocol.js";
import { describeFailure } from "./proof.js";
import { prove, randomSeed } from "./prove.js";
import { breaksAmong, type ProofSubject, subjectOf, type VersionCodec } from "./subject.js";

export interface ProofOptions {
  /** The number of random values for each version. Default 100, and down to 10 in a long history. */
  runs?: number;
  /** The seed of the random values. By default each run has a new one, which a failure names. */
  seed?: number;
  /** The path of the avrolve.json that gives the level, the waivers and the lock. Default: the nearest one. */
  config?: string;
  /** The compatibility level to prove. Default: the config's, or else "FULL_TRANSITIVE". */
  level?: Level;
  /** Accepts the breaks that this version and earlier ones introduced. Use it where the lock file is not available. */
  inheritedUpTo?: number;
}

const OPTIONS: readonly string[] = [
  "runs",
  "seed",
  "config",
  "level",
  "inheritedUpTo",
] satisfies (keyof ProofOptions)[];

class ProofError extends Error {
  override readonly name = "ProofError";
}

/**
 * Proves that generated code writes its current version and reads every released one as Avro's rules say, and that the
 * versions read each other as the level demands. Throws an error with a shrunk value and the seed where they do not.
 */
export function proveHistory<T, Init>(
  protocol: Protocol<T, Init>,
  history: History<T>,
  options: ProofOptions = {},
): void {
  checkArguments(protocol, history, options);
  const { runs, seed = randomSeed(), inheritedUpTo = -Infinity } = options;
  const { name } = protocol;
  const { version } = protocol.valueType ?? protocol;
  const versions = history.versions.map((one) => ({ version: one, schema: parseSchema(history.schema(one)) }));
  const configured = configuredSubject(protocol, versions, options);
  const level = configured?.level ?? options.level ?? DEFAULTS.compatibility;
  const breaks = (configured?.breaks ?? breaksAmong(checkHistory(name, versions, level, protocol.options))).map(
    (finding) => (finding.version! <= inheritedUpTo ? amend(finding, { severity: "note", inherited: true }) : finding),
  );
  // A user's converters are left out, since they may refuse or round most random values.
  const converters = Object.fromEntries(Object.keys(protocol.options.converters ?? {}).map((one) => [one, UNCHANGED]));
  const unconverted = <Made>(made: Made & Partial<Reconvertible<Made>>): Made =>
    made.withConverters ? { ...made, ...made.withConverters(converters) } : made;
  const proved = unconverted(protocol as Protocol<unknown, never>);
  const generated = { version, codecs: codecsOf(proved, unconverted(history as History<unknown>)) };
  const subject = {
    name,
    level,
    versions: configured?.versions ?? versions,
    options: proved.options,
    breaks,
    generated,
  };
  const { failures } = prove(subject, { runs, seed });
  if (failures.length === 0) return;

  const parts = failures.map((failure) => describeFailure(name, failure));
  if (!configured && failures.some(({ finding }) => finding)) {
    parts.push(`No avrolve.json with ${name} was found, so no break counts as known. Pass config, or inheritedUpTo.`);
  }
  throw new ProofError([...parts, `To repeat this run, add the option { seed: ${seed} }.`].join("\n\n"));
}

function checkArguments(protocol: unknown, history: unknown, options: ProofOptions): void {
  refuseStaleCode(protocol);
  const { name, decode } = Object(protocol) as Partial<Protocol<unknown>>;
  const past = Object(history) as Partial<History<unknown>>;
  if (!decode || typeof past.schema !== "function" || past.name !== name) {
    const example = decode ? name! : "Order";
    throw new TypeError(
      `proveHistory takes a generated protocol and its history, such as ${example} and ${example}History from ${example}.history.ts.`,
    );
  }
  const unknown = Object.keys(options).find((one) => !OPTIONS.includes(one));
  if (unknown !== undefined) {
    throw new TypeError(`There is no option ${describe(unknown)}. ${suggestOrList(unknown, OPTIONS)}`);
  }
  const { runs = 1, seed = 0, inheritedUpTo = 0, level = "NONE" } = options;
  requireWholeNumber("runs", runs, 1);
  for (const [option, value] of Object.entries({ seed, inheritedUpTo })) {
    if (!Number.isSafeInteger(value))
      throw new TypeError(`The option ${option} is a whole number, not ${describe(value)}.`);
  }
  if (!Object.hasOwn(LEVELS, level)) {
    throw new TypeError(`There is no level ${describe(level)}. ${suggestOrList(level, Object.keys(LEVELS))}`);
  }
}

/** Returns the protocol's released versions as the tree has them, or undefined if no tree has the protocol. */
function configuredSubject(
  { name, version }: Pick<Protocol<unknown>, "name" | "version">,
  generated: readonly VersionedSchema[],
  { config, level }: ProofOptions,
): ProofSubject | undefined {
  if (config !== undefined && !existsSync(config)) {
    throw new TypeError(`${config} is not the config of a tree: there is no such file.`);
  }
  const tree = loadTree({ cwd: process.cwd(), configFile: config, overrides: { level } });
  const protocol = findProtocol(tree, name);
  if (!protocol) {
    if (config === undefined) return undefined;
    throw new TypeError(`${config} is not the config of a tree that has ${name}.`);
  }
  const subject = subjectOf(tree, { ...protocol, versions: protocol.versions.filter(({ released }) => released) });
  const meaningOf = (versions: readonly VersionedSchema[]): string =>
    versions.map((one) => `${one.version} ${meaningDigest(one.schema)}`).join();
  if (protocol.current === version && meaningOf(subject.versions) === meaningOf(generated)) return subject;
  throw new ProofError(
    `${name} was not generated from ${tree.display(protocol.folder)} as it is now. Run: avrolve generate`,
  );
}

function codecsOf(protocol: Protocol<unknown, never>, history: History<unknown>): VersionCodec[] {
  const codecs = framingsOf(protocol, history);
  const { valueType } = protocol;
  if (!valueType) return codecs;
  // The values have a later version's type, which only the history writes. `encode` is tested as a writer of an older
  // one.
  return codecs.flatMap(({ encode, decode, encodeAt }) => {
    const own = { encode: (value: unknown) => encodeAt(value, valueType.version), decode, encodeAt };
    const withEncode: VersionCodec["encodeAt"] = (value, version) =>
      version === protocol.version ? encode(value) : encodeAt(value, version);
    return [own, { ...own, encodeAt: withEncode }];
  });
}

/** Returns the bare codec, and for a protocol with a magic byte also one that goes through the framed functions. */
function framingsOf(protocol: Protocol<unknown, never>, history: History<unknown>): Required<VersionCodec>[] {
  const bare = { encode: protocol.encode, decode: protocol.decode, encodeAt: history.encode };
  if (!("magicByte" in protocol)) return [bare];
  const { magicByte, serialize, deserialize } = protocol as FramedProtocol<unknown, never>;
  const body = (message: Uint8Array, version: number): Uint8Array => {
    if (message[0] === magicByte && message[1] === version) return message.subarray(2);
    throw new Error(`The message starts with ${message.subarray(0, 2).join()}, not ${magicByte},${version}.`);
  };
  const framed: Required<VersionCodec> = {
    encode: (value) => body(serialize(value), protocol.version),
    decode: (bytes, version) => deserialize(Buffer.concat([Uint8Array.of(magicByte, version), bytes])),
    encodeAt: (value, version) => body((history as FramedHistory<unknown>).serialize(value, version), version),
  };
  return [bare, framed];
}
