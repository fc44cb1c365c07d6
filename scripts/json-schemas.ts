// Derives json-schemas/ from the TypeScript types. With --check it writes nothing, and fails where a file is stale.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { buildGenerator, getProgramFromFiles, type PartialArgs } from "typescript-json-schema";

const SCHEMAS = [
  { file: "json-schemas/config.json", type: "Config", source: "src/tree/config/types.ts" },
  { file: "json-schemas/lock.json", type: "LockFile", source: "src/tree/lock/lock.ts" },
  { file: "json-schemas/report.json", type: "JsonReport", source: "src/report/formats/json.ts" },
];

const sources = SCHEMAS.map(({ source }) => source);
const program = getProgramFromFiles(sources, { strictNullChecks: true, target: "es2022", types: [] });
// The type check is `npm run typecheck`; this program has only to resolve the types above.
const settings: PartialArgs = {
  required: true,
  defaultNumberType: "integer",
  noExtraProps: true,
  ignoreErrors: true,
  validationKeywords: ["patternProperties"],
};

for (const { file, type } of SCHEMAS) {
  const schema = buildGenerator(program, settings, sources)!.getSchemaForSymbol(type);
  const text = `${JSON.stringify(schema, null, 2)}\n`;
  if (!process.argv.includes("--check")) writeFileSync(file, text);
  else if (!existsSync(file) || readFileSync(file, "utf8") !== text) {
    console.error(`${file} is stale. Run: npm run json-schemas`);
    process.exitCode = 1;
  }
}
