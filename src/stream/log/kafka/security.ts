// Builds the TLS and SASL options from the settings that Java's clients and librdkafka take.
import { type ConnectionOptions, createSecureContext } from "node:tls";
import { type Login, MECHANISMS } from "./client/sasl.js";
import type { Security } from "./client/socket.js";
import type { Key, Settings } from "./settings.js";

const PROTOCOLS = ["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] as const;
const PEM_BLOCK = /(-----BEGIN [A-Z\d ]+-----)([\w+/=\s]+)(-----END [A-Z\d ]+-----)/g;
const JKS_MAGIC = "feedfeed";

export function securityOf(settings: Settings): Security {
  const protocol = settings.choice("security.protocol", PROTOCOLS);
  if (!protocol && (settings.has("ssl.") || settings.has("sasl."))) {
    settings.refuse(
      `there are TLS or SASL settings, but no security.protocol. Set it to one of ${PROTOCOLS.join(", ")}`,
    );
  }
  return {
    ...(protocol?.endsWith("SSL") && { tls: tlsOf(settings) }),
    ...(protocol?.startsWith("SASL") && { login: loginOf(settings) }),
  };
}

function loginOf(settings: Settings): Login {
  const mechanism = settings.choice("sasl.mechanism", MECHANISMS) ?? settings.choice("sasl.mechanisms", MECHANISMS);
  if (!mechanism) settings.refuse(`SASL needs sasl.mechanism, one of ${MECHANISMS.join(", ")}`);
  const jaas = new Map<string, string>();
  const options = settings
    .text("sasl.jaas.config")
    ?.matchAll(/(\w+)\s*=\s*(?:(["'])((?:\\.|(?!\2)[^\\])*)\2|([^\s;]+))/g);
  for (const [, name, , quoted, bare] of options ?? []) jaas.set(name!, bare ?? quoted!.replace(/\\(.)/g, "$1"));
  const username = settings.text("sasl.username") ?? jaas.get("username");
  const password = settings.text("sasl.password") ?? jaas.get("password");
  if (!username || !password)
    settings.refuse("SASL needs sasl.username and sasl.password, or both in sasl.jaas.config");
  return { mechanism, username, password };
}

function tlsOf(settings: Settings): ConnectionOptions {
  const pem = (texts: Key[], files: Key[]): string | undefined => {
    const key = [...texts, ...files].find((each) => settings.text(each));
    if (!key) return undefined;
    const text = texts.includes(key) ? settings.text(key)! : settings.file(key)!.toString("latin1");
    if (!text.includes("-----BEGIN ")) {
      settings.refuse(
        `${key} is not in PEM form. \`keytool -list -rfc -keystore FILE\` prints a Java store's certificates as PEM`,
        key,
      );
    }
    // A value that was continued over several lines of the file has lost its line ends, so they are restored.
    return text.replace(PEM_BLOCK, (_, begin: string, body: string, end: string) =>
      ["", begin, body.trim().replace(/\s+/g, "\n"), end, ""].join("\n"),
    );
  };
  const store = settings.file("ssl.keystore.location");
  if (store?.toString("hex", 0, 4) === JKS_MAGIC) {
    settings.refuse(
      "ssl.keystore.location is a JKS file. Convert it with `keytool -importkeystore -deststoretype PKCS12`",
      "ssl.keystore.location",
    );
  }
  const pfx = store?.includes("-----BEGIN ") ? undefined : store;
  const stored: Key[] = pfx ? [] : ["ssl.keystore.location"];
  const ca = pem(["ssl.ca.pem", "ssl.truststore.certificates"], ["ssl.ca.location", "ssl.truststore.location"]);
  const cert = pem(["ssl.certificate.pem", "ssl.keystore.certificate.chain"], ["ssl.certificate.location", ...stored]);
  const key = pem(["ssl.key.pem", "ssl.keystore.key"], ["ssl.key.location", ...stored]);
  if (!cert !== !key) settings.refuse("a client certificate needs both ssl.certificate.location and ssl.key.location");
  const passphrase = settings.text(pfx ? "ssl.keystore.password" : "ssl.key.password");
  const rejectUnauthorized = settings.choice("enable.ssl.certificate.verification", ["TRUE", "FALSE"]) !== "FALSE";
  const anyHost = /^(none)?$/i.test(settings.text("ssl.endpoint.identification.algorithm") ?? "https");
  try {
    const secureContext = createSecureContext({ ca, cert, key, pfx, passphrase });
    return { secureContext, rejectUnauthorized, ...(anyHost && { checkServerIdentity: () => undefined }) };
  } catch (error) {
    return settings.refuse(
      `cannot load the client's certificate and key (${(error as Error).message}). Check their password`,
    );
  }
}
