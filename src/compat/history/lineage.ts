import { idOf } from "../../schema/identity.js";
import { type EnumSchema, namedTypesOf, type RecordSchema, type Schema } from "../../schema/model.js";
import { nameOf, type VersionedSchema } from "../../schema/versions.js";
import type { Finding } from "../finding.js";
import { findingAt } from "../pair/wording.js";
import { partsOf } from "../rules/parts.js";
import { RULE_TABLE } from "../rules/table.js";

interface TypeHistory {
  readonly latest: RecordSchema | EnumSchema;
  readonly version: string;
  /** This is updated only when the type changes. */
  readonly lastSeen: Map<string, string>;
}

const CHECKS = Object.entries(RULE_TABLE).flatMap(([rule, { typeChange }]) =>
  typeChange ? [{ rule, typeChange }] : [],
);

function pathsOf(root: Schema): Map<Schema, string> {
  return new Map(partsOf(root).flatMap(({ kind, type, path }) => (kind === "type" ? [[type, path]] : [])));
}

/** Follows each record and enum through a history, across renames and moves, and runs the rules on each change. */
export class Lineage {
  private readonly histories = new Map<string, TypeHistory>();
  private readonly lastOfShortName = new Map<string, string>();
  private readonly readsAll: boolean;

  constructor(readsAll: boolean) {
    this.readsAll = readsAll;
  }

  /** Takes the next version, and returns the findings of its changes. */
  advance(next: VersionedSchema): Finding[] {
    const { schema } = next;
    const version = nameOf(next);
    const types = namedTypesOf(schema).filter((type) => type.type !== "fixed");
    const present = new Set(types.map((type) => type.fullName));
    const findings: Finding[] = [];
    let paths: Map<Schema, string> | undefined;
    for (const after of types) {
      const history = this.takeHistory(after, present) ?? {
        latest: after,
        version,
        lastSeen: new Map<string, string>(),
      };
      const { latest: before, lastSeen } = history;
      if (idOf(before) !== idOf(after)) {
        const names = before.type === "record" ? before.fields.map((field) => field.name) : before.symbols;
        for (const name of names) lastSeen.set(name, history.version);
        for (const { rule, typeChange } of CHECKS) {
          typeChange({ before, after, version, lastSeen, readsAll: this.readsAll }, (field, location, wording) => {
            const path = [(paths ??= pathsOf(schema)).get(after), field].filter(Boolean).join(".");
            findings.push(findingAt(rule, wording, path, location));
          });
        }
      }
      this.histories.set(after.fullName, { latest: after, version, lastSeen });
      this.lastOfShortName.set(after.name, after.fullName);
    }
    return findings;
  }

  private takeHistory(type: RecordSchema | EnumSchema, present: ReadonlySet<string>): TypeHistory | undefined {
    const formerNames = [...type.aliases, this.lastOfShortName.get(type.name) ?? ""];
    for (const name of [type.fullName, ...formerNames.filter((former) => !present.has(former))]) {
      const history = this.histories.get(name);
      if (history?.latest.type !== type.type) continue;
      this.histories.delete(name);
      return history;
    }
    return undefined;
  }
}
