// The `credentials add` and `credentials remove` commands.
import { buffer } from "node:stream/consumers";
import { checkName, editCredentials, fastHash, newSecret, slowHash } from "../../registry/server/auth/credentials.js";
import { suggestOrList } from "../../schema/suggest.js";
import { decodeText } from "../../tree/files/text.js";
import { UsageError } from "../../tree/usage-error.js";
import { print, tell } from "../print.js";
import type { ArgumentsOf } from "../usage/command.js";
import type { credentialsAddCommand, credentialsRemoveCommand } from "./commands.js";

const PASSWORD = /^\P{Cc}{12,1024}$/u;

async function readPassword(): Promise<string> {
  if (process.stdin.isTTY) throw new UsageError("Pipe the password in, so that it is not shown as you type it.");
  const bytes = await buffer(process.stdin);
  let password: string;
  try {
    password = decodeText(bytes, "standard input").replace(/[\r\n]+$/, "");
  } catch {
    throw new UsageError("The password is not UTF-8 text.");
  }
  if (PASSWORD.test(password)) return password;
  throw new UsageError(
    "A password is one line of 12 to 1024 characters. Without --password-stdin, a secret is made up.",
  );
}

export async function runAdd({
  name,
  role,
  passwordStdin,
  credentials: file,
}: ArgumentsOf<typeof credentialsAddCommand>): Promise<void> {
  checkName(name);
  const secret = passwordStdin ? undefined : newSecret();
  const hash = secret === undefined ? await slowHash(await readPassword()) : fastHash(secret);
  editCredentials(file, (credentials) => {
    if (!credentials.some((other) => other.name === name)) return [...credentials, { name, role, hash }];
    throw new UsageError(
      `${file} already has ${name}. To replace its secret or role, remove it first, with \`avrolve credentials remove\`.`,
    );
  });
  tell(`Added ${name} to ${file}, with the ${role} role.`);
  if (secret === undefined) return;
  tell("This is its Basic password and its bearer token. It cannot be shown again.");
  print(secret);
}

export function runRemove({ name, credentials: file }: ArgumentsOf<typeof credentialsRemoveCommand>): void {
  editCredentials(file, (credentials) => {
    const names = credentials.map((credential) => credential.name);
    if (names.includes(name)) return credentials.filter((credential) => credential.name !== name);
    throw new UsageError(`${file} does not have ${name}. ${names.length > 0 ? suggestOrList(name, names) : ""}`.trim());
  });
  tell(`Removed ${name} from ${file}.`);
}
