// Compiles the JSON Schemas of the config and the lock to plain functions, so that the command need not load ajv.
import { readFileSync, writeFileSync } from "node:fs";
import { Ajv } from "ajv";
import standalone from "ajv/dist/standalone/index.js";

// `verbose` gives each error its schema, from which suggestions are made.
const ajv = new Ajv({ allErrors: true, verbose: true, code: { source: true, esm: true } });
for (const name of ["config", "lock"]) {
  ajv.addSchema(JSON.parse(readFileSync(`json-schemas/${name}.json`, "utf8")) as object, name);
}
writeFileSync("src/tree/validators.js", standalone.default(ajv, { validateConfig: "config", validateLock: "lock" }));
