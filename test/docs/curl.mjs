// As much of curl as the manual uses, so that its examples need only Node.
/* global console, fetch, process */
import { parseArgs } from "node:util";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    request: { type: "string", short: "X" },
    header: { type: "string", short: "H", multiple: true, default: [] },
    json: { type: "string" },
  },
});
const headers = values.header.map((header) => header.split(": "));
if (values.json) headers.push(["content-type", "application/json"]);
const url = `http://${positionals[0].replace("http://", "")}`;
const answer = await fetch(url, {
  method: values.request ?? (values.json ? "POST" : "GET"),
  headers,
  body: values.json,
});
console.log(await answer.text());
// Stricter than curl, so that a refused example does not pass.
if (!answer.ok) process.exitCode = 22;
