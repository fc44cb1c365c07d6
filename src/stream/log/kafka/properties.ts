/** Only Java's clients have these, and only their files have escapes: librdkafka takes a backslash as it is. */
const JAVA_KEYS = /^\s*(sasl\.jaas\.config|ssl\.truststore\.\w+|ssl\.keystore\.(type|key))\b/m;
const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t", f: "\f" };

function unescape(value: string): string {
  return value.replace(/\\(?:u([\da-fA-F]{4})|(.))/g, (_, hex: string | undefined, plain: string) =>
    hex ? String.fromCharCode(parseInt(hex, 16)) : (ESCAPES[plain] ?? plain),
  );
}

/** Reads a Kafka client's properties file, in Java's form or librdkafka's. The last of a repeated key wins. */
export function parseProperties(source: string): Map<string, string> {
  const text = source.replace(/\r\n?/g, "\n");
  const isJava = JAVA_KEYS.test(text);
  const lines = text.split("\n").map((line) => line.trim());
  const properties = new Map<string, string>();
  for (let index = 0; index < lines.length; index++) {
    let line = lines[index]!;
    if (/^([#!]|$)/.test(line)) continue;
    while (isJava && /(?<!\\)(\\\\)*\\$/.test(line)) line = line.slice(0, -1) + (lines[++index] ?? "");
    const [, key, value] = /^([^\s=:]*)\s*[=:]?\s*(.*)$/s.exec(line)!;
    properties.set(key!, isJava ? unescape(value!) : value!);
  }
  return properties;
}
