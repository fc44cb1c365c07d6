import { compileCodec } from "../codec/compile.js";
import { availableEngine } from "../codec/engine.js";
import type { Finding } from "../compat/finding.js";
import type { Level } from "../compat/level.js";
import type { Schema } from "../schema/model.js";
import type { VersionedSchema } from "../schema/versions.js";
import { checkProtocol } from "../tree/check/check.js";
import { ruleNamed } from "../tree/check/rules.js";
import { validVersions } from "../tree/lookup.js";
import type { Protocol, Tree } from "../tree/model.js";
import { decodeWith, type ValueOptions } from "../wire/codec.js";

/** The code under test, for the values of one version. */
export interface VersionCodec {
  readonly encode: (value: unknown) => Uint8Array;
  readonly decode: (bytes: Uint8Array, version: number) => unknown;
  /** Encodes a value as any version. */
  readonly encodeAt?: (value: unknown, version: number) => Uint8Array;
}

export interface ProofSubject {
  readonly name: string;
  /** The versions, in order. */
  readonly versions: readonly VersionedSchema[];
  readonly level: Level;
  readonly options: ValueOptions;
  /** The breaks that the checker finds in these versions. Those that are errors fail the proof. */
  readonly breaks: readonly Finding[];
  /** Generated code, which stands in for one version's compiled codec. It reads every version, whatever the level. */
  readonly generated?: { readonly version: number; readonly codecs: readonly VersionCodec[] };
}

export function breaksAmong(findings: readonly Finding[]): Finding[] {
  return findings.filter(({ rule }) => ruleNamed(rule)?.kind === "break");
}

/** Prepares a tree's protocol for a proof. Its breaks have the severities that the config and the lock give them. */
export function subjectOf(tree: Tree, protocol: Protocol): ProofSubject {
  const { name, level, options, versions } = protocol;
  const breaks = breaksAmong(checkProtocol(tree, protocol));
  return { name, level, options, versions: validVersions(versions), breaks };
}

/** Compiles the code that `generate` would print if `reader` were current. */
export function compileVersion(
  { name, options }: ProofSubject,
  reader: Schema,
  writers: readonly VersionedSchema[],
): VersionCodec {
  const read = availableEngine().read(reader, writers, options);
  const subject = { name, options };
  return {
    encode: compileCodec(reader, options).encode,
    decode: (bytes, version) => decodeWith(read, subject, bytes, 0, version),
  };
}
