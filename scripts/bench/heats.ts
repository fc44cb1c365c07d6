import { geometricMean, median, printTable, race, speedUp } from "./measure.js";
import type { Jobs } from "./peers.js";

/** One workload, and the codecs that take part in it, by name. */
export interface Heat {
  readonly name: string;
  readonly avsc: Partial<Jobs>;
  readonly others: Readonly<Record<string, Partial<Jobs>>>;
}

/** Throws unless the codecs write the same bytes for what they decoded. */
export function requireAgreement(name: string, ...codecs: readonly Jobs[]): void {
  const [first, ...rest] = codecs.map(({ encode, decode }) => {
    const again = (input: unknown): unknown =>
      encode.call(decode.call(input as never, decode.argument as never) as never, undefined as never);
    return Buffer.concat(decode.inputs.slice(0, 64).map(again) as Uint8Array[]);
  });
  if (!rest.every((bytes) => bytes.equals(first!))) throw new Error(`The codecs disagree on ${name}.`);
}

/** Races them all in one process, and prints each one's speed as a multiple of avsc's. */
export function runHeats(heats: readonly Heat[]): void {
  const everyone = heats.flatMap(({ avsc, others }) => [avsc, ...Object.values(others)]);
  const nanos = race(everyone.flatMap(({ encode, decode }) => [encode ?? [], decode ?? []].flat()));
  const columns = [...new Set(heats.flatMap(({ others }) => Object.keys(others)))];
  for (const job of ["encode", "decode"] as const) {
    const rows = heats.flatMap(({ name, avsc, others }) => {
      const peer = avsc[job] && nanos.get(avsc[job]);
      if (!peer) return [];
      const ratios = columns.map((column) => {
        const contender = others[column]?.[job];
        return contender && speedUp(peer, nanos.get(contender)!);
      });
      return { name, peer, ratios };
    });
    const means = columns.map((_, index) => geometricMean(rows.flatMap(({ ratios }) => ratios[index] ?? [])));
    const cells = (ratios: readonly (number | undefined)[]): string[] => ratios.map((one) => one?.toFixed(2) ?? "");
    printTable([
      [`${job}, x avsc`, "avsc ns", ...columns],
      ...rows.map(({ name, peer, ratios }) => [name, median(peer).toFixed(0), ...cells(ratios)]),
      ["geometric mean", "", ...cells(means)],
    ]);
  }
}
