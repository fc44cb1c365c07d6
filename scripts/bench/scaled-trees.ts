// Larger histories, derived from real ones.

interface FieldJson {
  name: string;
  type: TypeJson;
  doc?: string;
  default?: unknown;
  aliases?: string[];
}

interface ObjectJson {
  type: string;
  name?: string;
  namespace?: string;
  doc?: string;
  fields?: FieldJson[];
  items?: TypeJson;
  values?: TypeJson;
}

export type TypeJson = string | TypeJson[] | ObjectJson;
type RecordJson = ObjectJson & { name: string; fields: FieldJson[] };

const FACTOR = 10;

function recordsIn(type: TypeJson | undefined): RecordJson[] {
  if (type === undefined || typeof type === "string") return [];
  if (Array.isArray(type)) return type.flatMap(recordsIn);
  if (!type.fields) return recordsIn(type.items ?? type.values);
  return [type as RecordJson, ...type.fields.flatMap((field) => recordsIn(field.type))];
}

/** The same type for a second use, where what it defines is only named. */
function reuse(type: TypeJson): TypeJson {
  if (typeof type === "string") return type;
  if (Array.isArray(type)) return type.map(reuse);
  if (["record", "enum", "fixed"].includes(type.type)) return [type.namespace, type.name].filter(Boolean).join(".");
  if (type.items) return { ...type, items: reuse(type.items) };
  return type.values ? { ...type, values: reuse(type.values) } : type;
}

/** Every field of every record stands ten times, so each change and each break does too. */
export function withMoreFields(history: readonly TypeJson[]): TypeJson[] {
  return history.map((original) => {
    const schema = structuredClone(original);
    for (const record of recordsIn(schema)) {
      const copies = Array.from({ length: FACTOR - 1 }, (_, copy) =>
        record.fields.map((field) => ({
          ...field,
          name: `${field.name}_${copy}`,
          type: reuse(field.type),
          ...(field.doc && { doc: `${field.doc} (${copy})` }),
          ...(field.aliases && { aliases: field.aliases.map((alias) => `${alias}_${copy}`) }),
        })),
      );
      record.fields.push(...copies.flat());
    }
    return schema;
  });
}

type Edit = (record: RecordJson, step: number) => void;

function adding(type: TypeJson, value: unknown): Edit {
  return ({ fields }, step) => {
    fields.push({ name: `added${step}`, type, default: value, doc: `A setting that step ${step} brought.` });
  };
}

/** The nine steps between two real versions, all in one record. One is a hazard, and one removes a field. */
const EDITS: readonly Edit[] = [
  adding(["null", "string"], null),
  adding("boolean", false),
  (record, step) => (record.doc = `Reworded in step ${step}.`),
  adding("long", 0),
  ({ fields }) => (fields.at(-1)!.default = -1),
  adding({ type: "map", values: "string" }, {}),
  adding("int", 0),
  ({ fields }) => fields.splice(-2, 1),
  (record, step) => (record.doc = `Reworded in step ${step}.`),
];

/** Each real version, with its breaks, is followed by nine that make one small change each. The changes last. */
export function withMoreVersions(history: readonly TypeJson[]): TypeJson[] {
  const made: { name: string; edit: Edit; step: number }[] = [];
  return history.flatMap((original, index) => {
    const schema = structuredClone(original);
    const records = new Map(recordsIn(schema).map((record) => [record.name, record]));
    for (const { name, edit, step } of made) if (records.has(name)) edit(records.get(name)!, step);
    const record = [...records.values()][index % records.size]!;
    const versions = [structuredClone(schema)];
    for (const edit of EDITS) {
      const step = made.length;
      made.push({ name: record.name, edit, step });
      edit(record, step);
      versions.push(structuredClone(schema));
    }
    return versions;
  });
}
