// Proves one protocol: each version's round trip, and each pair of versions that its level demands.
import { compileCodec } from "../codec/compile.js";
import type { Finding } from "../compat/finding.js";
import { LEVELS } from "../compat/level.js";
import { PairChecker } from "../compat/pair/checker.js";
import { witnessDatumOf } from "../compat/pair/witness.js";
import { isBreak } from "../compat/pair/wording.js";
import type { Datum, Schema } from "../schema/model.js";
import type { VersionedSchema } from "../schema/versions.js";
import { toHex } from "../wire/hex.js";
import { expectedOf, losesNothing, type Problem, readsAs, roundTrips, type Sample, sampleOf } from "./claims.js";
import { coveringDatums, shrinkFailure } from "./datum-arbitrary.js";
import { valueOfDatum } from "./expected-value.js";
import type { Counterexample, Proof } from "./proof.js";
import { compileVersion, type ProofSubject, type VersionCodec } from "./subject.js";

export interface RunSettings {
  /** The number of random values for each version. */
  readonly runs: number | undefined;
  readonly seed: number;
  /** Reports the progress, from 0 to 1. */
  readonly onProgress?: (share: number) => void;
}

interface Tally {
  readonly reader: number;
  readonly writer: number;
  readonly read: number;
  readonly refused: number;
}

/** By default a proof makes about this many reads, with between FEWEST_RUNS and MOST_RUNS values for each version. */
const DEFAULT_READS = 50_000;
const [FEWEST_RUNS, MOST_RUNS] = [10, 100];
/** A longer run goes in rounds, so that memory does not grow with it. */
const MAX_HELD_SAMPLES = 10_000;

export function randomSeed(): number {
  return Math.floor(Math.random() * 2 ** 31);
}

/** Returns the versions that the level requires one version to read, including itself. */
function writersOf({ versions, level }: ProofSubject, index: number): VersionedSchema[] {
  const { backward, forward } = LEVELS[level];
  return versions.slice(Math.max(index - backward, 0), index + forward + 1);
}

/** A long history gets fewer runs, since its pairs grow with the square of its length and mostly run the same code. */
function defaultRuns(subject: ProofSubject): number {
  const pairs = subject.versions.reduce((sum, _, index) => sum + writersOf(subject, index).length, 0);
  return Math.min(Math.max(Math.floor(DEFAULT_READS / pairs), FEWEST_RUNS), MOST_RUNS);
}

class Prover {
  readonly tallies = new Map<string, Tally>();
  private readonly subject: ProofSubject;
  private readonly checker: PairChecker;
  /** Each writer's samples, which are drawn and encoded once for all its readers. */
  private samples = new Map<VersionedSchema, Sample[]>();

  constructor(subject: ProofSubject) {
    this.subject = subject;
    this.checker = new PairChecker(subject.options);
  }

  /** Stops at the first counterexample, since one fault in a codec shows in most pairs. */
  firstCounterexample(runs: number, { seed, onProgress }: RunSettings): Counterexample | undefined {
    const { versions, options } = this.subject;
    const perRound = Math.max(MOST_RUNS, Math.floor(MAX_HELD_SAMPLES / versions.length));
    const rounds = Math.ceil(runs / perRound);
    for (let round = 0; round < rounds; round++) {
      const count = Math.min(perRound, runs - round * perRound);
      this.samples = new Map();
      for (const [index, writer] of versions.entries()) {
        const ownSeed = (seed + round * versions.length + index) | 0;
        this.samples.set(writer, coveringDatums(writer.schema, options, count, ownSeed).map(sampleOf));
      }
      for (const index of versions.keys()) {
        onProgress?.((round + index / versions.length) / rounds);
        const found = this.testReader(index);
        if (found) return found;
      }
    }
    return undefined;
  }

  private testReader(index: number): Counterexample | undefined {
    const { versions, generated } = this.subject;
    const reader = versions[index]!;
    const isGenerated = generated?.version === reader.version;
    const writers = isGenerated ? versions : writersOf(this.subject, index);
    for (const codec of isGenerated ? generated.codecs : [compileVersion(this.subject, reader.schema, writers)]) {
      for (const writer of writers) {
        const found =
          (writer === reader ? this.testRoundTrip(codec, reader) : this.testReads(codec, reader, writer)) ??
          this.testWrites(codec, reader, writer);
        if (found) return found;
      }
    }
    return undefined;
  }

  private count(reader: number, writer: number, read: number, refused: number): void {
    const key = `${reader} ${writer}`;
    const before = this.tallies.get(key) ?? { read: 0, refused: 0 };
    this.tallies.set(key, { reader, writer, read: before.read + read, refused: before.refused + refused });
  }

  private testRoundTrip({ encode, decode }: VersionCodec, own: VersionedSchema): Counterexample | undefined {
    const { version } = own;
    this.count(version, version, this.samples.get(own)!.length, 0);
    const trip = { encode, decode: (bytes: Uint8Array): unknown => decode(bytes, version) };
    const found = this.search(own, (sample) => roundTrips(sample, trip, this.subject.options));
    return found && { claim: "round-trip", reader: version, writer: version, ...found };
  }

  /** Tests one pair's reads. A datum may fail only where the checker has reported a break. */
  private testReads(
    { decode }: VersionCodec,
    reader: VersionedSchema,
    writer: VersionedSchema,
  ): Counterexample | undefined {
    const tally = { value: 0, refusal: 0 };
    let broken: Set<Schema> | undefined;
    const found = this.search(writer, ({ datum, bytes }) => {
      const expected = expectedOf(reader.schema, datum, this.subject.options);
      tally[expected.kind]++;
      if (expected.kind === "refusal" && expected.isBreak) {
        broken ??= new Set(
          this.checker
            .issues(reader.schema, writer.schema)
            .filter(isBreak)
            .map(({ place }) => place.writer.type),
        );
        if (!broken.has(expected.writer)) return `${expected.reason}, and the checker does not say so`;
      }
      return readsAs(expected, () => decode(bytes, writer.version));
    });
    if (found) return { claim: "read", reader: reader.version, writer: writer.version, ...found };
    this.count(reader.version, writer.version, tally.value, tally.refusal);
    return undefined;
  }

  /** Tests writing as `target`, with its own values, which mostly fit it, and the codec's, which mostly do not. */
  private testWrites(
    { encode, encodeAt, decode }: VersionCodec,
    own: VersionedSchema,
    target: VersionedSchema,
  ): Counterexample | undefined {
    if (!encodeAt) return undefined;
    const { version } = target;
    const { options } = this.subject;
    const trip = {
      encode: (value: unknown): Uint8Array => encodeAt(value, version),
      decode: (bytes: Uint8Array): unknown => decode(bytes, version),
    };
    // Only tags show that a value has come back in another branch, so avsc's values are compared in that form.
    const taggedOptions = { ...options, values: "avrolve" } as const;
    const tagging = compileCodec(own.schema, taggedOptions);
    const taggedTrip = {
      encode: (value: unknown): Uint8Array => trip.encode(decode(tagging.encode(value), own.version)),
      decode: (bytes: Uint8Array): unknown => tagging.decode(encode(trip.decode(bytes))),
    };
    const compared = options.values === "avsc" ? taggedTrip : trip;
    const isBroken = !this.checker.canRead(own.schema, target.schema);
    const claim = (sample: Sample): Problem => {
      if (target === own) return roundTrips(sample, trip, options);
      const expected = expectedOf(own.schema, sample.datum, taggedOptions);
      return expected.kind === "value" ? losesNothing(expected.value, compared, isBroken) : undefined;
    };
    const found = this.search(own, claim) ?? (target === own ? undefined : this.search(target, claim));
    return found && { claim: "write", reader: own.version, writer: version, ...found };
  }

  private search(
    writer: VersionedSchema,
    claim: (sample: Sample) => Problem,
  ): Pick<Counterexample, "problem" | "value" | "hex"> | undefined {
    const { options } = this.subject;
    for (const drawn of this.samples.get(writer)!) {
      const problem = claim(drawn);
      if (problem === undefined) continue;
      const fails = (datum: Datum): boolean => claim(sampleOf(datum)) !== undefined;
      const least = sampleOf(shrinkFailure(drawn.datum, options, fails));
      const value = valueOfDatum(writer.schema, least.datum, options);
      return { problem: claim(least) ?? problem, value, hex: toHex(least.bytes) };
    }
    return undefined;
  }
}

export function prove(subject: ProofSubject, settings: RunSettings): Proof {
  const { name, level, versions, breaks } = subject;
  const open = breaks.filter(({ severity }) => severity === "error");
  const failures = open.map((finding) => counterexampleOfBreak(subject, finding));
  const prover = new Prover(subject);
  const runs = settings.runs ?? defaultRuns(subject);
  const found = prover.firstCounterexample(runs, settings);
  const tallies = [...prover.tallies.values()];
  const pairs = tallies.filter(({ reader, writer }) => reader !== writer);
  return {
    protocol: name,
    level,
    versions: versions.map(({ version }) => version),
    runs,
    pairs: pairs.length,
    read: pairs.reduce((sum, { read }) => sum + read, 0),
    refused: pairs.reduce((sum, { refused }) => sum + refused, 0),
    unproved: tallies.filter(({ read }) => read === 0).map(({ reader, writer }) => ({ reader, writer })),
    knownBreaks: breaks.filter(({ severity }) => severity !== "error"),
    failures: found ? [...failures, found] : failures,
  };
}

/** Makes a counterexample from a break's own witness, so that showing the break does not depend on random values. */
function counterexampleOfBreak(subject: ProofSubject, finding: Finding): Counterexample {
  const { datum, ...schemas } = witnessDatumOf(finding);
  const versionOf = (sought: Schema): VersionedSchema => subject.versions.find(({ schema }) => schema === sought)!;
  const [reader, writer] = [versionOf(schemas.reader), versionOf(schemas.writer)];
  const pair = { claim: "read", reader: reader.version, writer: writer.version, finding } as const;
  if (!datum) return { ...pair, problem: "the checker finds a break, and no value small enough to show it" };
  const { bytes } = sampleOf(datum);
  const shown = { ...pair, value: valueOfDatum(datum.schema, datum, subject.options), hex: toHex(bytes) };
  try {
    compileVersion(subject, reader.schema, [writer]).decode(bytes, writer.version);
    return { ...shown, problem: "the checker finds a break, yet the value that should show it is read" };
  } catch (error) {
    return { ...shown, problem: String(error) };
  }
}
