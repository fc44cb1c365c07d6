import { createPrivateKey, X509Certificate } from "node:crypto";
import { createSecureContext } from "node:tls";
import { disk } from "../../tree/files/disk.js";
import { readText } from "../../tree/files/text.js";
import { UsageError } from "../../tree/usage-error.js";

/** Paths, or what the files hold. */
export interface TlsPair {
  readonly cert: string;
  readonly key: string;
}

function readPem(file: string, expected: string, parse: (text: string) => unknown): string {
  if (!disk.read(file)) throw new UsageError(`There is no file ${file}.`);
  const text = readText(disk, file)?.replace(/\r\n?/g, "\n") ?? "";
  try {
    parse(text);
    return text;
  } catch {
    throw new UsageError(`${file} does not hold ${expected} in PEM form.`);
  }
}

export function readTls(files: TlsPair): TlsPair {
  const cert = readPem(files.cert, "a certificate", (text) => new X509Certificate(text));
  const key = readPem(files.key, "an unencrypted private key", (text) =>
    createPrivateKey({ key: text, passphrase: "" }),
  );
  if (!new X509Certificate(cert).checkPrivateKey(createPrivateKey(key))) {
    throw new UsageError(`${files.key} is not the key of the first certificate in ${files.cert}.`);
  }
  try {
    createSecureContext({ cert, key });
  } catch (error) {
    throw new UsageError(`Cannot use ${files.cert} for TLS: ${(error as Error).message}`);
  }
  return { cert, key };
}
