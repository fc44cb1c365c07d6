import { RegistryClient } from "../../../src/registry/client/index.js";
import { pull } from "../../../src/registry/sync/pull/pull.js";
import { survey } from "../../../src/registry/sync/pull/survey.js";
import { Transaction } from "../../../src/tree/files/transaction.js";
import { loadTree } from "../../../src/tree/load/load.js";
import { startRegistry } from "../support.js";

/** A field given by its name is optional; one that ends in ! has no default. */
export function order(...fields) {
  const field = (name) =>
    name.endsWith("!") ? { name: name.slice(0, -1), type: "int" } : { name, type: "int", default: 0 };
  return { type: "record", name: "Order", namespace: "shop", fields: fields.map(field) };
}

export const SUBJECT = "shop.Order";

export function versions(schemas, first = 1) {
  return Object.fromEntries(schemas.map((schema, index) => [`protocols/Order/v${first + index}/Order.avsc`, schema]));
}

export const treeOf = ({ folder }) => loadTree({ cwd: folder, configFile: "avrolve.json" });

export async function registry(options) {
  const { url, call } = await startRegistry(options);
  return { ...registryAt(url), call };
}

export function registryAt(url) {
  const client = new RegistryClient({ url, retries: 0 });
  const register = (subject, schema, references, metadata) =>
    client.register(subject, { schema: JSON.stringify(schema), references, metadata });
  const surveyed = async () => survey(client, await client.subjects({ deleted: true }));
  return { url, client, register, surveyed, snapshot: async () => (await surveyed()).snapshot };
}

/** A snapshot of the default context that holds one subject. */
export function snapshotOf(name, versions, { compatibility = "BACKWARD", highestId } = {}) {
  const contexts = new Map([[".", { name: ".", config: { compatibility }, highestId }]]);
  return { contexts, subjects: new Map([[name, { name, versions }]]), leftBehind: [] };
}

export function session(client, { signal = new AbortController().signal, report = () => {} } = {}) {
  return { client, signal, report, warn: () => {} };
}

export async function pullInto(place, { surveyed }) {
  const found = await surveyed();
  return Transaction.run(place.folder, (transaction) => pull(transaction, treeOf(place), found));
}

/** References, gaps, levels, one id in two subjects, and soft deletes of every kind. */
export async function fill({ client, register }) {
  const money = { type: "fixed", name: "Money", namespace: "shop", size: 8 };
  const toMoney = [{ name: "shop.Money", subject: "money", version: 1 }];
  await client.setConfig({ compatibility: "FORWARD" });
  await client.setConfig({ compatibility: "NONE" }, "orders-value");
  await register("orders-value", order("a"));
  await register("orders-value", order("b!"));
  await register("money", money);
  await register("orders-value", { ...order(), fields: [{ name: "total", type: "shop.Money" }] }, toMoney);
  await client.deleteVersion("orders-value", 2);
  await register("copy", order("a"));
  await register("retired", { ...money, name: "Coin" });
  await register("purse", ["null", "shop.Coin"], [{ name: "shop.Coin", subject: "retired", version: 1 }]);
  await client.deleteSubject("purse");
  await client.deleteSubject("retired");
}
