// Parses a kafka:// location and its config file. Each location has its own settings, so two logs share none.
import { readFileSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { SchemaError } from "../../../schema/error.js";
import { decodeText } from "../../../tree/files/text.js";
import { LogError } from "../../errors.js";
import { parseProperties } from "./properties.js";

/** A location shows in process lists and shell history, so it may give these only as `${env:…}` or `${file:…}`. */
const SECRET = [
  "sasl.password",
  "sasl.jaas.config",
  "ssl.key.password",
  "ssl.key.pem",
  "ssl.keystore.password",
  "ssl.keystore.key",
] as const;
const KEYS = [
  ...SECRET,
  "bootstrap.servers",
  "client.id",
  "security.protocol",
  "sasl.mechanism",
  "sasl.mechanisms",
  "sasl.username",
  "ssl.ca.location",
  "ssl.ca.pem",
  "ssl.certificate.location",
  "ssl.certificate.pem",
  "ssl.key.location",
  "ssl.truststore.location",
  "ssl.truststore.certificates",
  "ssl.keystore.location",
  "ssl.keystore.certificate.chain",
  "ssl.endpoint.identification.algorithm",
  "enable.ssl.certificate.verification",
  "replication.factor",
  "min.insync.replicas",
  "session.timeout.ms",
  "max.poll.interval.ms",
  "retry.timeout.ms",
] as const;
/** The prefix is not just `topic.`, because some of librdkafka's own settings begin with that. */
const TOPIC_CONFIG = "topic.config.";
export type Key = (typeof KEYS)[number] | `${typeof TOPIC_CONFIG}${string}`;

function isKey(key: string): key is Key {
  return KEYS.includes(key as never) || (key.startsWith(TOPIC_CONFIG) && key !== TOPIC_CONFIG);
}

const REFERENCE = /\$\{(env|file):([^}]+)\}/g;
const LOCATION = "the log's location";
const MAX_FILE_BYTES = 2 ** 22;

/** The errors of this class never quote a value, since any value might be a secret in the wrong place. */
export class Settings {
  readonly brokers: string[];
  /** A path in a value is relative to its `folder`, and `source` says where the value was set. */
  private readonly values = new Map<string, { text: string; folder: string; source: string }>();
  private source = LOCATION;

  constructor(location: string) {
    const [, hosts = "", query = ""] = /^kafka:\/\/([^?]*?)\/?(?:\?(.*))?$/is.exec(location) ?? [];
    // A plus sign stands for itself, as in a path, and not for a space.
    const inline = new URLSearchParams(query.replaceAll("+", "%2B"));
    const file = inline.get("config");
    inline.delete("config");
    for (const [key, text] of inline) {
      if (!isKey(key)) {
        const which = /^[a-z.]{1,40}$/.test(key) && text ? ` ${key}` : " that it has";
        this.refuse(
          `there is no setting${which}. It takes config=FILE, ${TOPIC_CONFIG}NAME, and ${KEYS.toSorted().join(", ")}`,
        );
      }
      if (SECRET.includes(key as never) && text.replace(REFERENCE, "") !== "") {
        this.refuse(`${key} is a secret. Put it in the config file, or write ${key}=\${env:NAME} or \${file:PATH}`);
      }
    }
    const named = hosts ? this.brokersIn(hosts) : undefined;
    if (file !== null) {
      const properties = parseProperties(this.readText(file, `the config file ${file}`));
      this.source = file;
      if (![...properties.keys()].some(isKey)) this.refuse("it has no setting of a Kafka client, as key=value");
      for (const [key, text] of properties) this.values.set(key, { text, folder: dirname(file), source: file });
    }
    for (const [key, text] of inline) this.values.set(key, { text, folder: ".", source: LOCATION });
    this.brokers = named ?? this.brokersIn(this.text("bootstrap.servers") ?? "");
  }

  /** Tells whether any known setting with this prefix has a value. */
  has(prefix: string): boolean {
    return KEYS.some((key) => key.startsWith(prefix) && this.values.get(key)?.text);
  }

  /** Returns a setting, with its references to environment variables and files expanded. */
  text(key: Key): string | undefined {
    const { text, folder = "." } = this.values.get(key) ?? {};
    return text?.replace(REFERENCE, (_, kind: string, name: string) => {
      if (kind === "file") return this.readText(resolve(folder, name), `${name}, for ${key}`, key).trim();
      return process.env[name] ?? this.refuse(`${key} needs the environment variable ${name}, which is not set`, key);
    });
  }

  file(key: Key): Buffer | undefined {
    const path = this.text(key);
    return path ? this.read(resolve(this.values.get(key)!.folder, path), `the file that ${key} names`, key) : undefined;
  }

  count(key: Key): number | undefined {
    const text = this.text(key);
    if (!text) return undefined;
    return /^[1-9]\d{0,8}$/.test(text) ? Number(text) : this.refuse(`${key} must be a whole number above 0`, key);
  }

  /** Returns Kafka's settings for new topics. An empty value becomes null. */
  topicConfig(): Record<string, string | null> {
    const keys = [...this.values.keys()].filter((key) => key.startsWith(TOPIC_CONFIG)).filter(isKey);
    return Object.fromEntries(
      keys.map((key) => [key.slice(TOPIC_CONFIG.length), this.text(key) === "" ? null : this.text(key)!]),
    );
  }

  choice<T extends string>(key: Key, choices: readonly T[]): T | undefined {
    const text = this.text(key)?.toUpperCase();
    if (!text) return undefined;
    return choices.find((each) => each === text) ?? this.refuse(`${key} must be one of ${choices.join(", ")}`, key);
  }

  /** Throws LOG_REFUSED. With `key`, the message names the place where that setting was given. */
  refuse(reason: string, key?: Key): never {
    const { source = this.source } = (key && this.values.get(key)) ?? {};
    throw new LogError("LOG_REFUSED", `In ${source}: ${reason}.`);
  }

  private read(path: string, what: string, key?: Key): Buffer {
    try {
      if (statSync(path).size <= MAX_FILE_BYTES) return readFileSync(path);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      this.refuse(`cannot read ${what}: ${code === "ENOENT" ? "there is no such file" : String(code)}`, key);
    }
    return this.refuse(`${what} is larger than 4 MiB`, key);
  }

  private readText(path: string, what: string, key?: Key): string {
    try {
      return decodeText(this.read(path, what, key), path);
    } catch (error) {
      if (!(error instanceof SchemaError)) throw error;
      throw new LogError("LOG_REFUSED", error.message);
    }
  }

  private brokersIn(list: string): string[] {
    const refuse = (reason: string): never => this.refuse(reason, "bootstrap.servers");
    return list.split(",").map((address) => {
      if (address.includes("@")) refuse("a user and password belong in a file: kafka://host:port?config=FILE");
      const [, host, port = "9092"] = /^\s*(?:\w+:\/\/)?([\w.-]+)(?::(\d{1,5}))?\s*$/.exec(address) ?? [];
      if (host && Number(port) > 0 && Number(port) < 65536) return `${host}:${port}`;
      return refuse("brokers are written kafka://host:port,host:port, each host a name or an IPv4 address");
    });
  }
}
