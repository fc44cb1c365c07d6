// Measures the validation of a parsed order, beside a zod schema that takes the same orders and gives the same values.
import { deepStrictEqual } from "node:assert";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { z } from "zod";
import { importBuilt } from "./built.js";
import { type Contender, median, printTable, race, speedUp } from "./measure.js";

const SCHEMA_FILE = "examples/order-service/protocols/Order/v1/Order.avsc";
const ORDERS = 4096;

const ZOD_ORDER = z.strictObject({
  id: z.guid(),
  customerId: z
    .union([z.string().regex(/^(0|-?[1-9]\d{0,18})$/), z.int()])
    .transform((whole) => BigInt(whole))
    .pipe(z.int64()),
  email: z.string(),
  placedAt: z.union([z.iso.datetime({ offset: true }), z.int()]).transform((time) => new Date(time)),
  currency: z.enum(["EUR", "GBP", "USD"]).default("EUR"),
  lines: z.array(
    z.strictObject({
      sku: z.string(),
      quantity: z.int32().default(1),
      price: z.string().regex(/^-?\d{1,10}(\.\d{1,2})?$/),
    }),
  ),
  labels: z
    .record(z.string(), z.string())
    .default({})
    .transform((labels) => new Map(Object.entries(labels))),
  note: z.string().nullable().default(null),
});

/** Ids, times and prices differ from order to order, and some leave out fields that have defaults. */
function parsedOrder(index: number, lineCount: number): unknown {
  const lines = Array.from({ length: lineCount }, (_, line) => ({
    sku: `SKU-${(index * 31 + line * 977) % 100_000}`,
    quantity: line % 4 === 3 ? undefined : 1 + ((index + line) % 5),
    price: ((99 + ((index * 7919 + line * 104_729) % 50_000)) / 100).toFixed(2),
  }));
  const order = {
    id: randomUUID(),
    customerId: String(index % 2 === 0 ? 1_000_000 + index * 7919 : 2n ** 60n + BigInt(index)),
    email: `customer${index}@example.com`,
    placedAt: new Date(1_700_000_000_000 + index * 9_876_543),
    currency: ["EUR", "GBP", "USD"][index % 3],
    lines,
    labels: index % 4 === 0 ? undefined : { channel: "web", campaign: `c${index % 50}` },
    note: index % 8 === 0 ? `Leave it at door ${index}` : null,
  };
  return JSON.parse(JSON.stringify(order));
}

export async function benchValidation(): Promise<void> {
  const { standardSchema } = await importBuilt("values");
  const schemas = [standardSchema(readFileSync(SCHEMA_FILE, "utf8")), ZOD_ORDER, z.compile(ZOD_ORDER)];
  const validators = schemas.map((schema) => schema["~standard"].validate as (plain: unknown) => unknown);
  const jobs = [1, 5, 50].map((lineCount) => {
    const inputs = Array.from({ length: ORDERS }, (_, index) => parsedOrder(index, lineCount));
    for (const input of inputs)
      for (const validate of validators) deepStrictEqual(validate(input), validators[0]!(input));
    return { lineCount, contenders: validators.map((call): Contender => ({ call, inputs })) };
  });
  const nanos = race(jobs.flatMap(({ contenders }) => contenders));
  const rows = jobs.map(({ lineCount, contenders: [own, ...peers] }) => [
    `${lineCount} line${lineCount === 1 ? "" : "s"}`,
    median(nanos.get(own!)!).toFixed(0),
    ...peers.map((peer) => `${speedUp(nanos.get(peer)!, nanos.get(own!)!).toFixed(2)}x`),
  ]);
  printTable([["Validating a parsed order", "ns", "against zod", "against z.compile"], ...rows]);
}
