// Checks every ordered pair of versions with one checker, in a process of its own so that its memory can be measured.
import avsc from "avsc";
import { importBuilt } from "./built.js";
import { millisOf } from "./measure.js";
import { protocolNames, schemaTextOf, versionsOf } from "./tree.js";

export interface PairsResult {
  readonly pairs: number;
  readonly compatible: number;
  readonly millis: number;
  readonly megabytes: number;
}

const histories = protocolNames().map((name) => versionsOf(name).map((version) => schemaTextOf(name, version)));

function checkAll<Parsed>(parse: (text: string) => Parsed, canRead: (reader: Parsed, writer: Parsed) => boolean): void {
  let pairs = 0;
  let compatible = 0;
  const millis = millisOf(() => {
    for (const texts of histories) {
      const schemas = texts.map((text) => parse(text));
      pairs += schemas.length ** 2;
      for (const reader of schemas) for (const writer of schemas) if (canRead(reader, writer)) compatible++;
    }
  });
  const result: PairsResult = { pairs, compatible, millis, megabytes: process.resourceUsage().maxRSS / 1024 };
  console.log(JSON.stringify(result));
}

if (process.argv[2] === "avsc") {
  checkAll(
    (text) => avsc.Type.forSchema(JSON.parse(text) as avsc.Schema),
    (reader, writer) => {
      try {
        reader.createResolver(writer);
        return true;
      } catch {
        return false;
      }
    },
  );
} else {
  const { checkCompatibility, parseSchema } = await importBuilt("index");
  checkAll(parseSchema, (reader, writer) => checkCompatibility({ reader, writer }).compatible);
}
