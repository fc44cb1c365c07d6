// The options that writers and consumers of Confluent's format share: a registry, and the schemas of keys and values.
import type { SchemaSource } from "../../codec/compile.js";
import { RegistryClient } from "../../registry/client/client.js";
import type { UntypedSchema } from "../../registry/client/serde/own-schema.js";
import type { RuleOptions } from "../../registry/client/serde/rules.js";
import type { SubjectOptions } from "../../registry/client/subject.js";
import { describe } from "../../wire/fault.js";
import type { Protocol } from "../../wire/protocol.js";
import { isKeyCodec, type KeyCodec } from "../envelope/keys.js";

export interface RegistryOptions<K> extends Pick<SubjectOptions, "strategy" | "subject">, RuleOptions {
  /** A registry's client or URL. Giving this option selects Confluent's format. */
  readonly registry: RegistryClient | string;
  /**
   * By default, keys are UTF-8 text. A protocol or a schema makes them Avro, under the subject `<topic>-key`. With any
   * other `{ encode, decode }`, the key is exactly the bytes that it encodes.
   */
  readonly keys?: Protocol<K, never> | UntypedSchema | KeyCodec<K> | undefined;
}

export const REGISTRY_OPTIONS = ["registry", "keys", "strategy", "subject", "ignoreRules"];

/** The protocols of a topic that has several kinds of record, under names of your choice. */
export type EventTypes = Readonly<Record<string, Protocol<unknown, never, never>>>;

/** A record of a topic that has several kinds. Its `type` is the name that you gave its protocol. */
export type EventOf<Types extends EventTypes> = {
  [Name in keyof Types & string]: { readonly type: Name; readonly value: ReturnType<Types[Name]["decode"]> };
}[keyof Types & string];

/** Returns the registry's client. `settings` apply only if the option is a URL, from which a client is made here. */
export function clientOf(
  { registry }: Pick<RegistryOptions<never>, "registry">,
  settings: { retries?: number } = {},
): RegistryClient {
  if (typeof registry === "string") return new RegistryClient({ url: registry, ...settings });
  // The message does not show the value, since a URL may hold a password.
  if (typeof (registry as Partial<RegistryClient> | null)?.lookUp === "function") return registry;
  throw new TypeError("registry is a RegistryClient, or a registry's URL as text.");
}

export function isSchemaSource(given: unknown): given is SchemaSource {
  const { schema, json, type } = Object(given) as Readonly<Record<string, unknown>>;
  return typeof given === "string" || typeof schema === "string" || (json !== undefined && typeof type === "string");
}

/** Returns the protocols by the names of their kinds of record. A single protocol or schema is under `undefined`. */
export function sourcesIn(given: unknown): Map<string | undefined, SchemaSource> {
  if (isSchemaSource(given)) return new Map([[undefined, given]]);
  const entries = Array.isArray(given) ? [] : Object.entries(Object(given) as Record<string, unknown>);
  if (entries.length > 0 && entries.every(([, each]) => typeof each === "object" && isSchemaSource(each)))
    return new Map(entries as [string, SchemaSource][]);
  const kinds =
    "a generated protocol, a schema's text, or generated protocols by name, as in { placed: Placed, paid: Paid }";
  throw new TypeError(`The third argument is ${kinds}, not ${describe(given)}.`);
}

/** Returns how subjects are named. By default, each of several kinds of record has a subject of its own. */
export function subjectsOf(
  topic: string,
  options: Omit<RegistryOptions<never>, "keys">,
  isSeveral: boolean,
): SubjectOptions {
  const { subject, strategy = isSeveral ? "topic-record" : "topic" } = options;
  return { topic, subject, strategy, key: false };
}

/** Returns the form of keys that are not Avro, or undefined if they are Avro. */
export function plainKeys<K>(keys: RegistryOptions<K>["keys"]): KeyCodec<K> | "text" | undefined {
  if (keys === undefined) return "text";
  if (isSchemaSource(keys)) return undefined;
  if (isKeyCodec(keys)) return keys;
  throw new TypeError(
    `keys is a protocol, a schema's text, or an object with encode and decode, not ${describe(keys)}.`,
  );
}
