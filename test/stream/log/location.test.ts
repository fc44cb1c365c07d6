import { existsSync } from "node:fs";
import { describe, expect, test } from "@jest/globals";
import { freePorts } from "../../../scripts/kafka/broker.js";
import { securityOf } from "../../../src/stream/log/kafka/security.js";
import { Settings } from "../../../src/stream/log/kafka/settings.js";
import { kafkaLog } from "../../../src/stream/log/kafka/log.js";
import { openLog } from "../../../src/stream/log/open.js";
import { project } from "../../support/project.js";
import { coded, follow, message, start } from "./contract.js";

const SASL = "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\n";
const LOGIN = `${SASL}sasl.username=me\nsasl.password=`;
const locate = (content, more = {}) => `kafka://host?config=${project({ file: content, ...more }).path("file")}`;
const saslAt = (location) => securityOf(new Settings(location)).login;

test.each(["", "kafak://host:9092", "kafka:/host:9092", "kafka:host", "kafka//host", "localhost:9092", "a:1,b:2"])(
  "%j is not taken for a folder",
  async (location) => {
    await expect(openLog(location)).rejects.toMatchObject(coded("LOG_REFUSED"));
    expect(existsSync(location)).toBe(false);
  },
);

test("brokers come from the location, or else from its file", () => {
  expect(new Settings("KAFKA://a:1, b/").brokers).toEqual(["a:1", "b:9092"]);
  const location = locate("bootstrap.servers=SASL_SSL://c:3,d:4");
  expect(new Settings(location).brokers).toEqual(["host:9092"]);
  expect(new Settings(location.replace("host", "")).brokers).toEqual(["c:3", "d:4"]);
});

describe("a password", () => {
  const jaas = `${SASL}sasl.jaas.config=Module required \\\n  username="me" \\\n  password=`;
  test.each([
    ["in librdkafka's form", `${LOGIN}é\\n#=:\\`, "é\\n#=:\\"],
    ["in Java's form", `# a comment \\\n${jaas}"\\u00e9\\\\"; x\\=";`, 'é"; x='],
    ["with a mark and CRLF", `\ufeff${LOGIN}é \n`.replaceAll("\n", "\r\n"), "é"],
    ["in UTF-16", Buffer.from(`\ufeff${LOGIN}é`, "utf16le"), "é"],
    ["with colons and spaces", `${LOGIN}é`.replaceAll("=", " : "), "é"],
    ["in a file beside it", LOGIN + "${file:secret}", "kept apart"],
    ["in the environment", LOGIN + "${env:PATH}", process.env.PATH],
  ])("%s", (_, content, password) => {
    const sasl = saslAt(locate(content, { secret: "kept apart\n" }));
    expect(sasl).toEqual({ mechanism: "PLAIN", username: "me", password });
  });

  test("in a file that PowerShell wrote", () => {
    const secret = Buffer.from("\ufeffé\r\n", "utf16le");
    expect(saslAt(locate(LOGIN + "${file:secret}", { secret })).password).toBe("é");
  });

  test("the location overrides its file, and another location inherits nothing", () => {
    expect(saslAt(`${locate(`${LOGIN}a`)}&sasl.username=a+b%26c`)).toMatchObject({ username: "a+b&c" });
    expect(saslAt("kafka://host")).toBeUndefined();
  });
});

test.each([
  ["kafka://me:hunter2@host", "belong in a file"],
  ["kafka://host?sasl.password=hunter2", "is a secret"],
  ["kafka://host?hunter2", "no setting that it has"],
  ["kafka://host?confg=file", "no setting confg"],
  ["kafka://host:99999", "brokers are written"],
  ["kafka://", "brokers are written"],
  ["kafka://host?config=nowhere", "there is no such file"],
  ["kafka://host?retry.timeout.ms=soon", "a whole number"],
  [locate('{ "password": "hunter2" }'), "no setting of a Kafka client"],
  [locate(Buffer.from(`${LOGIN}hunter2é`, "latin1")), "not valid UTF-8"],
  [
    locate(LOGIN + "${file:secret}", { secret: Buffer.from("hunter2é", "latin1") }),
    "secret:1:8: The file is not valid",
  ],
  [locate("sasl.password=hunter2"), "no security.protocol"],
  [locate(`${SASL}sasl.password=hunter2`), "SASL needs sasl.username"],
  [locate(`${LOGIN}hunter2\nsasl.mechanism=GSSAPI`), "one of PLAIN, SCRAM-SHA-256"],
  [locate(LOGIN + "${env:AVROLVE_UNSET}"), "AVROLVE_UNSET, which is not set"],
  [locate("security.protocol=SSL\nssl.truststore.location=jks", { jks: Buffer.from("feedfeed", "hex") }), "keytool"],
  [locate("security.protocol=SSL\nssl.keystore.location=file\nssl.keystore.password=hunter2"), "cannot load"],
])("bad settings are refused without showing a secret: %#", async (location, words) => {
  const error = await openLog(location).catch((error) => error);
  expect(error).toMatchObject({ ...coded("LOG_REFUSED"), message: expect.stringContaining(words) });
  expect(error.message).not.toContain("hunter2");
});

test.each([
  [locate("retry.timeout.ms=soon"), /^In \/.*: retry.timeout.ms must/],
  [`${locate("client.id=a")}&retry.timeout.ms=soon`, /^In the log's location: retry.timeout.ms must/],
  [`${locate("client.id=a")}&client.id=\${env:AVROLVE_UNSET}`, /^In the log's location: client.id needs/],
  [locate("client.id=a").replace("host", "host:0"), /^In the log's location: brokers are/],
  [locate("bootstrap.servers=host:0").replace("host", ""), /^In \/.*: brokers are/],
])("a bad setting is blamed on the place that has it: %#", (location, words) =>
  expect(openLog(location)).rejects.toThrow(words),
);

test.each([
  ["timeoutMillis", Infinity],
  ["timeoutMillis", NaN],
  ["timeoutMillis", 2 ** 40],
  ["leaseMillis", "10s"],
  ["replicationFactor", 0],
  ["minInSyncReplicas", 1.5],
])("the option %s is refused as %p", (name, value) =>
  expect(openLog("kafka://127.0.0.1", { [name]: value })).rejects.toThrow(`The option ${name} is a whole number`),
);

test.each([undefined, "kafka://127.0.0.1", { brokers: [] }])("%p is no Kafka client", (client) => {
  expect(() => kafkaLog(client)).toThrow("The client is a Kafka of kafkajs");
});

test("where no broker listens, every call ends as LOG_UNAVAILABLE", async () => {
  const [port] = await freePorts(1);
  const log = await openLog(`kafka://127.0.0.1:${port}?retry.timeout.ms=300`);
  const calls = [log.id(), log.append("topic", 0, [message("a")])].map((call) => call.catch((error) => error));
  const followers = [log.read("topic", start()), log.join("topic", "group")].map((each) => follow<unknown>(each).ended);
  const unavailable = { ...coded("LOG_UNAVAILABLE"), message: expect.stringContaining(`kafka://127.0.0.1:${port} `) };
  expect(await Promise.all([...calls, ...followers])).toMatchObject(Array(4).fill(unavailable));
  await log.close();
});
