import { ApiError } from "../../core/errors.js";
import { type Credential, fastHash, matchesSlowHash } from "./credentials.js";

/** How many different passwords may wait for the slow hash: for one name, and for one name from one address. */
const WAITING_FOR_NAME = 32;
const WAITING_FOR_ADDRESS = 4;

interface Attempt {
  readonly address: string;
  readonly outcome: Promise<Credential | undefined>;
}

interface Account {
  readonly credential: Credential;
  /** The fast hash of the right secret. For a password it is unknown until someone has sent it. */
  verifiedHash: string | undefined;
  readonly waiting: Map<string, Attempt>;
}

/**
 * Finds the credential that an Authorization header proves. A password goes through the slow hash only until it has
 * been right once. Slow hashes run one at a time off the main thread, so wrong passwords delay only other first
 * sign-ins.
 */
export class Authenticator {
  private accounts = new Map<string, Account>();
  private tokens = new Map<string, Credential>();
  private queue: Promise<unknown> = Promise.resolve();

  constructor(credentials: readonly Credential[]) {
    this.replace(credentials);
  }

  replace(credentials: readonly Credential[]): void {
    const before = this.accounts;
    this.tokens = new Map(credentials.filter(({ hash }) => hash.startsWith("sha256:")).map((one) => [one.hash, one]));
    this.accounts = new Map();
    for (const credential of credentials) {
      const old = before.get(credential.name);
      const remembered = old?.credential.hash === credential.hash ? old.verifiedHash : undefined;
      const verifiedHash = this.tokens.has(credential.hash) ? credential.hash : remembered;
      this.accounts.set(credential.name, { credential, verifiedHash, waiting: new Map() });
    }
  }

  /** Only hashes are compared, so the time that a comparison takes says nothing about the secret. */
  identify(header: string, address: string): Credential | undefined | Promise<Credential | undefined> {
    const [, scheme, value = ""] = /^(basic|bearer) +(\S+)$/i.exec(header) ?? [];
    if (scheme === undefined) return undefined;
    if (scheme.toLowerCase() === "bearer") return this.tokens.get(fastHash(value));
    const pair = Buffer.from(value, "base64").toString();
    const colon = pair.indexOf(":");
    const password = pair.slice(colon + 1);
    const digest = fastHash(password);
    const account = colon < 0 ? undefined : this.accounts.get(pair.slice(0, colon));
    if (account && account.verifiedHash === undefined) return this.enqueue(account, password, digest, address);
    return account?.verifiedHash === digest ? account.credential : undefined;
  }

  private enqueue(account: Account, password: string, digest: string, address: string): Attempt["outcome"] {
    const { waiting, credential } = account;
    const same = waiting.get(digest);
    if (same) return same.outcome;
    const fromAddress = [...waiting.values()].filter((attempt) => attempt.address === address);
    if (waiting.size >= WAITING_FOR_NAME || fromAddress.length >= WAITING_FOR_ADDRESS) {
      throw new ApiError(429, "Too many different passwords are being tried for this name. Try again in a moment.");
    }
    const verify = async (): Attempt["outcome"] => {
      if (account.verifiedHash === undefined && (await matchesSlowHash(password, credential.hash)))
        account.verifiedHash = digest;
      return account.verifiedHash === digest ? credential : undefined;
    };
    const outcome = this.queue.then(verify).finally(() => waiting.delete(digest));
    this.queue = outcome.catch(() => undefined);
    waiting.set(digest, { address, outcome });
    return outcome;
  }
}
