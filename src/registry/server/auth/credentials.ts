// Reads and edits the credentials file.
import { createHash, randomBytes, scrypt, timingSafeEqual } from "node:crypto";
import { chmodSync, chownSync, realpathSync, renameSync, statSync, writeFileSync } from "node:fs";
import { formatLocation, SchemaError } from "../../../schema/error.js";
import { type Json, member } from "../../../schema/json.js";
import { disk, ifPresent } from "../../../tree/files/disk.js";
import { exclusively } from "../../../tree/files/mutex.js";
import { decodeJson } from "../../../tree/files/text.js";
import { UsageError } from "../../../tree/usage-error.js";

// A generated secret has 256 random bits, so one SHA-256 protects it. A password that a person chose may be guessed, so
// it gets scrypt.

/** These parameters are part of the stored format. They take 32 MiB and about a tenth of a second. */
const SCRYPT = { N: 2 ** 15, r: 8, p: 1, maxmem: 2 ** 26 };

export function newSecret(): string {
  return `avr_${randomBytes(32).toString("base64url")}`;
}

export function fastHash(secret: string): string {
  return `sha256:${createHash("sha256").update(secret).digest("hex")}`;
}

export function slowHash(password: string, salt = randomBytes(16).toString("hex")): Promise<string> {
  return new Promise((resolve, reject) => {
    scrypt(password, Buffer.from(salt, "hex"), 32, SCRYPT, (error, key) => {
      if (error) reject(error);
      else resolve(`scrypt:${salt}:${key.toString("hex")}`);
    });
  });
}

export async function matchesSlowHash(password: string, hash: string): Promise<boolean> {
  return timingSafeEqual(Buffer.from(await slowHash(password, hash.split(":")[1])), Buffer.from(hash));
}

export type Role = "read" | "write";

export interface Credential {
  readonly name: string;
  readonly role: Role;
  /** The hash is `sha256:<digest>` or `scrypt:<salt>:<key>`, in hex. */
  readonly hash: string;
}

const FORMAT_VERSION = 1;
const NAME = /^[^\p{C}\s:]{1,128}$/u;
const HASH = /^(sha256|scrypt:[\da-f]{32}):[\da-f]{64}$/;

export function checkName(name: string): void {
  if (NAME.test(name)) return;
  throw new UsageError(
    `${JSON.stringify(name)} cannot be a name. Use 1 to 128 characters, with no colon, space or control character.`,
  );
}

function fault({ location }: Json, message: string): UsageError {
  return new UsageError(`${formatLocation(location)}: ${message}`);
}

/** Refuses unknown keys. One such as "disabled" would do nothing, and the next edit would drop it. */
function refuseOtherKeys(json: Json, keys: readonly string[]): void {
  const other = json.kind === "object" ? [...json.members.values()].find(({ key }) => !keys.includes(key)) : undefined;
  if (other) throw fault(other.value, `The only keys here are ${keys.map((key) => `"${key}"`).join(", ")}.`);
}

function credentialFrom(json: Json): Credential {
  refuseOtherKeys(json, ["name", "role", "hash"]);
  // The message never quotes the value, which may be a password put there by mistake.
  const text = (key: string, form: RegExp, expected: string): string => {
    const value = member(json, key);
    if (value?.kind === "string" && form.test(value.text)) return value.text;
    throw fault(value ?? json, `"${key}" must be ${expected}.`);
  };
  return {
    name: text("name", NAME, "1 to 128 characters, with no colon, space or control character"),
    role: text("role", /^(read|write)$/, '"read" or "write"') as Role,
    hash: text("hash", HASH, "a hash that `avrolve credentials add` wrote"),
  };
}

function jsonFrom(bytes: Uint8Array, file: string): Json {
  try {
    return decodeJson(bytes, file);
  } catch (error) {
    if (!(error instanceof SchemaError)) throw error;
    // The parser quotes the text that it did not expect, which may be a password.
    throw new UsageError(error.code === "SYNTAX_ERROR" ? `${formatLocation(error)}: Not JSON.` : error.message);
  }
}

export function readCredentials(file: string): Credential[] {
  const bytes = disk.read(file);
  if (!bytes) {
    throw new UsageError(`There is no file ${file}. Make it with: avrolve credentials add NAME --credentials ${file}`);
  }
  const json = jsonFrom(bytes, file);
  const [version, list] = [member(json, "version"), member(json, "credentials")];
  if (version?.kind === "number" && Number(version.text) > FORMAT_VERSION) {
    throw fault(version, `A newer avrolve wrote this file, in format ${version.text}. Upgrade avrolve.`);
  }
  if (version?.kind !== "number" || Number(version.text) !== FORMAT_VERSION || list?.kind !== "array") {
    throw fault(
      json,
      `This is not a credentials file, which has "version": ${FORMAT_VERSION} and a list "credentials".`,
    );
  }
  refuseOtherKeys(json, ["version", "credentials"]);
  const names = new Set<string>();
  return list.items.map((item) => {
    const credential = credentialFrom(item);
    if (names.has(credential.name)) throw fault(item, `${credential.name} is listed twice. Remove one of the two.`);
    names.add(credential.name);
    return credential;
  });
}

/** Replaces the file atomically, since a server may be reading it. Only its owner can read a new file. */
export function editCredentials(path: string, edit: (credentials: Credential[]) => Credential[]): void {
  const file = ifPresent(() => realpathSync(path)) ?? path;
  exclusively(`${file}.lock`, () => {
    const old = ifPresent(() => statSync(file));
    if (old && !old.isFile()) throw new UsageError(`${path} is not a file.`);
    const credentials = edit(old ? readCredentials(path) : []);
    const draft = `${file}.draft`;
    const text = `${JSON.stringify({ version: FORMAT_VERSION, credentials }, null, 2)}\n`;
    writeFileSync(draft, text, { mode: 0o600, flush: true });
    if (old) chmodSync(draft, old.mode);
    // Under sudo, the server's own account must still be able to read it.
    if (old && process.getuid?.() === 0) chownSync(draft, old.uid, old.gid);
    renameSync(draft, file);
  });
}
