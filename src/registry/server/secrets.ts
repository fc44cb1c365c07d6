// A generated secret has 256 random bits, so one SHA-256 protects it. A password that a person chose may be guessed, so
// it gets scrypt.
import { createHash, randomBytes, scrypt, timingSafeEqual } from "node:crypto";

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
