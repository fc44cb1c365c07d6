// The `random` command.
import { SmallestValues } from "../../compat/smallest-values.js";
import { Sampler } from "../../data/input/sampler.js";
import { compileJson } from "../../data/json/codec.js";
import { loadOptional } from "../../optional.js";
import type { Schema } from "../../schema/model.js";
import { valueOfDatum } from "../../testing/expected-value.js";
import type { ValueOptions } from "../../wire/codec.js";
import { Failure } from "../failure.js";
import { tell } from "../print.js";
import type { ArgumentsOf } from "../usage/command.js";
import { seedFrom, wholeNumberFrom } from "../values.js";
import type { randomCommand } from "./commands.js";
import { reportingBadData } from "./input.js";
import { linesOf, refuseContainerName, refuseOverwriting, writeOutput } from "./output.js";
import { schemasFrom, valueOptionsFrom } from "./schemas.js";

type RandomArguments = ArgumentsOf<typeof randomCommand>;

const EDGES_AT_ONCE = 100;

function* sampleValues(schema: Schema, sampler: Sampler, count: number): Iterable<unknown> {
  for (let left = count; left > 0; left--) yield sampler.sample(schema);
}

async function edgeValues(
  schema: Schema,
  options: ValueOptions,
  seed: number,
  count: number,
): Promise<Iterable<unknown>> {
  const { sample } = await loadOptional("fast-check", "--edges", () => import("fast-check"));
  const values = (await import("../../testing/arbitrary.js")).arbitrary(schema, options);
  function* draw(): Iterable<unknown> {
    for (let done = 0; done < count; done += EDGES_AT_ONCE) {
      yield* sample(values, {
        seed: seed ^ Math.imul(done, 0x9e3779b9),
        numRuns: Math.min(EDGES_AT_ONCE, count - done),
      });
    }
  }
  return draw();
}

async function printSamples(argv: RandomArguments): Promise<void> {
  const count = wholeNumberFrom("count", argv.count ?? "10", 0, Number.MAX_SAFE_INTEGER);
  const seed = seedFrom(argv.seed);
  refuseContainerName("random", argv.output);
  refuseOverwriting(argv.output, argv.schema ?? []);
  const schemas = await schemasFrom(argv);
  const found = schemas.requireNamed("a protocol's name");
  const { schema, name } = found;
  const options: ValueOptions = { ...valueOptionsFrom(argv, found), logicalTypes: "convert", exactTimes: false };
  const smallest = new SmallestValues();
  if (smallest.weightOf(schema) === Infinity) {
    throw new Failure(
      `${name} has no value to print. Look for an empty enum or union, or a record that must hold itself.`,
    );
  }
  const smallestValueOf = (type: Schema): unknown => valueOfDatum(type, smallest.datumOf(type), options);
  const values = argv.edges
    ? await edgeValues(schema, options, seed, count)
    : sampleValues(schema, new Sampler({ seed, options, smallest, smallestValueOf }), count);
  await writeOutput(argv.output, linesOf(values, compileJson(schema, { ...options, json: argv.json }).text));
  if (argv.seed === undefined && process.stdout.isTTY) tell(`For the same again, pass --seed ${seed}.`);
}

export function runRandom(argv: RandomArguments): Promise<void> {
  return reportingBadData(() => printSamples(argv));
}
