import { createPrivateKey, X509Certificate } from "node:crypto";
import { createSecureContext } from "node:tls";
import { SchemaError } from "../../schema/error.js";
import { disk } from "../../tree/files/disk.js";
import { decodeText } from "../../tree/files/text.js";
import { UsageError } from "../../tree/usage-error.js";

/** A certificate and its key, either as paths or as the contents of the files. */
export interface TlsPair {
  readonly cert: string;
  readonly key: string;
}

function readPem(file: string, expected: string, parse: (text: string) => unknown): string {
  const bytes = disk.read(file);
  if (!bytes) throw new UsageError(`There is no file ${file}.`);
  try {
    const text = decodeText(bytes, file).replace(/\r\n?/g, "\n");
    parse(text);
    return text;
  } catch (error) {
    const cause = error instanceof SchemaError ? ` ${error.message}` : "";
    throw new UsageError(`${file} does not hold ${expected} in PEM form.${cause}`);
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
