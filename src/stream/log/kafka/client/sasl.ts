// SASL's PLAIN (RFC 4616) and SCRAM (RFC 5802). When a login expires, the broker disconnects and the retry logs in
// again.
import { createHash, createHmac, pbkdf2, randomUUID } from "node:crypto";
import { promisify } from "node:util";
import { BrokerError, ERROR, expectSuccess } from "../errors.js";
import { ask, type Channel } from "./cluster.js";
import { SASL_AUTHENTICATE, SASL_HANDSHAKE } from "./protocol/messages.js";

export const MECHANISMS = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] as const;

export interface Login {
  readonly mechanism: (typeof MECHANISMS)[number];
  readonly username: string;
  readonly password: string;
}

type Exchange = (message: string) => Promise<string>;

/** With fewer iterations, an impostor could cheaply guess the password from the proof. Kafka allows at most 16,384. */
const ITERATIONS = { least: 4096, most: 1_000_000 };

function refusal(reason: string): BrokerError {
  return new BrokerError(ERROR.SASL_AUTHENTICATION_FAILED.code, `SASL authentication failed: ${reason}`);
}

async function scram(exchange: Exchange, { mechanism, username, password }: Login): Promise<void> {
  const bits = Number(mechanism.slice(-3));
  const hmac = (key: Buffer, text: string): Buffer => createHmac(`sha${bits}`, key).update(text).digest();
  const nonce = randomUUID();
  const first = `n=${username.replaceAll("=", "=3D").replaceAll(",", "=2C")},r=${nonce}`;
  const challenge = await exchange(`n,,${first}`);
  const [, bothNonces = "", salt = "", count] = /^r=([^,]+),s=([^,]+),i=(\d+)/.exec(challenge) ?? [];
  const iterations = Number(count);
  if (!bothNonces.startsWith(nonce) || iterations < ITERATIONS.least || iterations > ITERATIONS.most)
    throw refusal("the broker's challenge is unsound");

  const salted = await promisify(pbkdf2)(password, Buffer.from(salt, "base64"), iterations, bits / 8, `sha${bits}`);
  const clientKey = hmac(salted, "Client Key");
  const last = `c=${btoa("n,,")},r=${bothNonces}`;
  const transcript = `${first},${challenge},${last}`;
  const signature = hmac(createHash(`sha${bits}`).update(clientKey).digest(), transcript);
  const proof = Buffer.from(clientKey.map((byte, at) => byte ^ signature[at]!));
  const [verifier] = (await exchange(`${last},p=${proof.toString("base64")}`)).split(",");
  if (verifier !== `v=${hmac(hmac(salted, "Server Key"), transcript).toString("base64")}`)
    throw refusal("the broker does not know the password");
}

export async function authenticate(channel: Channel, login: Login): Promise<void> {
  const { error, mechanisms } = await ask(channel, SASL_HANDSHAKE, { mechanism: login.mechanism });
  if (error !== 0) throw refusal(`the broker takes ${mechanisms.join(", ") || "no SASL"} on this port`);
  const exchange: Exchange = async (message) =>
    expectSuccess(await ask(channel, SASL_AUTHENTICATE, { token: Buffer.from(message) })).token.toString();
  if (login.mechanism === "PLAIN") await exchange(`\0${login.username}\0${login.password}`);
  else await scram(exchange, login);
}
