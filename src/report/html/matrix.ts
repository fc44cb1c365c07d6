import { diffSchemas } from "../../compat/diff.js";
import { PairChecker } from "../../compat/pair/checker.js";
import type { Schema } from "../../schema/model.js";
import {
  HEAT,
  type Heat,
  MANY_BREAKS,
  type Matrix,
  MAX_COMPARED,
  type PageChange,
  type PageFinding,
  SOME_BREAKS,
} from "../page/data.js";
import { ListSharer } from "../page/shared-lists.js";
import { pageChange, pairFinding } from "./items.js";

interface Version {
  readonly version: number;
  /** Undefined where it is invalid. */
  readonly schema: Schema | undefined;
}

interface MatrixOptions {
  readonly checker?: PairChecker;
  readonly onRow?: (done: number) => void;
}

function heatOf(reader: Version, writer: Version, findings: readonly PageFinding[]): Heat {
  if (!reader.schema || !writer.schema) return "invalid";
  if (reader === writer) return "same";
  const breaks = findings.filter(({ label }) => label === "break").length;
  if (breaks === 0) return findings.length > 0 ? "hazard" : "reads";
  return breaks >= MANY_BREAKS ? "broken" : breaks >= SOME_BREAKS ? "breaks" : "break";
}

export function matrixOf(
  history: readonly Version[],
  { checker = new PairChecker(), onRow }: MatrixOptions = {},
): Matrix {
  const versions = history.slice(-MAX_COMPARED);
  const findings = new ListSharer<PageFinding>();
  const changes = new ListSharer<PageChange>();
  const cell = (reader: Version, writer: Version): string => {
    const [to, from] = [reader.schema, writer.schema];
    const found = to && from && reader !== writer ? checker.findings(to, from).map(pairFinding) : [];
    findings.add(found);
    changes.add(to && from && writer.version < reader.version ? diffSchemas(from, to).map(pageChange) : []);
    return HEAT[heatOf(reader, writer, found)];
  };
  const heat = versions.map((reader, row) => {
    onRow?.(row);
    return versions.map((writer) => cell(reader, writer)).join("");
  });
  return {
    versions: versions.map(({ version }) => version),
    heat,
    findings: findings.finish(),
    changes: changes.finish(),
  };
}
