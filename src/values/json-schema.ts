// Describes exactly what `fromPlain` takes, as far as JSON Schema can. It uses no `format`, which validators differ on.
import { docsOf } from "../schema/docs.js";
import { type Field, isNamed, type NamedSchema } from "../schema/model.js";
import type { ValueOptions } from "../wire/codec.js";
import { unlessFault } from "../wire/fault.js";
import {
  type Branch,
  type Branches,
  type FieldForm,
  type Form,
  type JsonSchema,
  type RecordForm,
  type ScalarForm,
  takesKey,
} from "./form.js";
import { defaultDepth } from "./from-plain.js";
import { plainWriters } from "./to-plain.js";

export const DIALECTS = {
  "draft-2020-12": { uri: "https://json-schema.org/draft/2020-12/schema", definitions: "$defs" },
  "draft-07": { uri: "http://json-schema.org/draft-07/schema#", definitions: "definitions" },
};
export type Dialect = keyof typeof DIALECTS;

/**
 * A reference breaks when its schema is pasted into an OpenAPI document, so a type is written out wherever it is used,
 * unless it is recursive, or is used twice and has more characters than this.
 */
const MAX_REPEATED_LENGTH = 2000;
/** A default with more values than this is left out. */
const MAX_DEFAULT_SIZE = 1000;

function anyOf(schemas: readonly JsonSchema[]): JsonSchema {
  const flat = schemas.flatMap((one) =>
    one.anyOf && Object.keys(one).length === 1 ? (one.anyOf as JsonSchema[]) : [one],
  );
  return flat.length === 1 ? flat[0]! : flat.length === 0 ? { not: {} } : { anyOf: flat };
}

function closedObject(properties: readonly (readonly [string, unknown])[], required: readonly string[]): JsonSchema {
  return {
    type: "object",
    properties: Object.fromEntries(properties),
    ...(required.length > 0 && { required }),
    additionalProperties: false,
  };
}

function annotationsOf(subject: NamedSchema | Field): JsonSchema {
  const { text, deprecation } = docsOf([subject]);
  const description = [text, deprecation && `Deprecated: ${deprecation}`].filter(Boolean).join("\n\n");
  return { ...(description && { description }), ...(deprecation !== undefined && { deprecated: true }) };
}

/** Finds the forms that the JSON Schema would write out more than once. */
function repeatedForms(root: Form): Set<Form> {
  const [seen, repeated] = [new Set<Form>(), new Set<Form>()];
  const pending = [root];
  for (let form = pending.pop(); form; form = pending.pop()) {
    if (seen.has(form)) {
      repeated.add(form);
      continue;
    }
    seen.add(form);
    if (form.kind === "array" || form.kind === "map") pending.push(form.item);
    if (form.kind === "record") for (const field of form.fields) pending.push(field.form);
    if (form.kind !== "union") continue;
    for (const { form: own, tag } of form.branches.all) pending.push(...(tag === undefined ? [own] : [own, own]));
  }
  return repeated;
}

function fieldsOf({ form }: Branch): readonly FieldForm[] {
  return (form as RecordForm).fields;
}

/** Matches the objects whose keys select a record: all of its fields, or at least those that have no default. */
function keysSchema(record: Branch, which: "all" | "enough"): JsonSchema {
  const fields = fieldsOf(record);
  const required = fields.filter(({ fallback }) => which === "all" || !fallback);
  return closedObject(
    fields.map(({ name }) => [name, true]),
    required.map(({ name }) => name),
  );
}

function canShareKeys(one: Branch, other: Branch): boolean {
  const fits = (record: Branch, within: Branch): boolean =>
    fieldsOf(record).every(({ name, fallback }) => fallback !== undefined || takesKey(within, name));
  return one !== other && fits(one, other) && fits(other, one);
}

/** Matches the numbers and strings that an earlier branch takes. This mirrors `Branches.ofParsed`. */
function claimedBefore(branch: Branch, { wholes, strings }: Branches): JsonSchema[] {
  const claimsIn = (candidates: typeof wholes): NonNullable<ScalarForm["claims"]>[] => {
    const place = candidates.findIndex((candidate) => candidate.branch === branch);
    return candidates
      .slice(0, Math.max(place, 0))
      .flatMap((candidate) => (candidate.branch.form as ScalarForm).claims ?? []);
  };
  const size = claimsIn(wholes).reduce((most, claims) => Math.max(most, claims.wholes), -1);
  const integers = { type: "integer", ...(size < Infinity && { minimum: -size, maximum: size }) };
  const patterns = new Set(claimsIn(strings).flatMap((claims) => claims.strings?.source ?? []));
  return [...(size < 0 ? [] : [integers]), ...Array.from(patterns, (pattern) => ({ type: "string", pattern }))];
}

class JsonSchemaBuilder {
  readonly definitions = new Map<string, JsonSchema>();
  /** The recursive records that have a name in `definitions`, but no schema there yet. */
  readonly pending: [name: string, form: Form][] = [];
  private readonly described = new Map<Form, JsonSchema>();
  private readonly writerOf = plainWriters();
  private readonly repeated: ReadonlySet<Form>;
  private readonly options: ValueOptions;
  private readonly dialect: Dialect;

  constructor(root: Form, options: ValueOptions, dialect: Dialect) {
    this.repeated = repeatedForms(root);
    this.options = options;
    this.dialect = dialect;
  }

  private define({ schema, kind }: Form, definition: JsonSchema): [name: string, reference: JsonSchema] {
    // A stored schema's names can be any text, and a reference is a URI.
    const stem = (schema && isNamed(schema) ? schema.fullName : (schema?.type ?? kind)).replace(/[^\w.]/g, "_");
    let name = stem;
    for (let number = this.definitions.size; this.definitions.has(name); number++) name = `${stem}-${number}`;
    this.definitions.set(name, definition);
    return [name, { $ref: `#/${DIALECTS[this.dialect].definitions}/${name}` }];
  }

  /** Returns the form's schema, or a reference to it. */
  private use(form: Form): JsonSchema {
    let schema = this.described.get(form);
    if (schema) return schema;
    if (form.kind === "record" && form.depth > 0) {
      const [name, reference] = this.define(form, {});
      this.pending.push([name, form]);
      schema = reference;
    } else {
      schema = this.spellOut(form);
      if (this.repeated.has(form) && JSON.stringify(schema).length > MAX_REPEATED_LENGTH)
        schema = this.define(form, schema)[1];
    }
    this.described.set(form, schema);
    return schema;
  }

  spellOut(form: Form): JsonSchema {
    const { schema } = form;
    const about = schema && isNamed(schema) ? { title: schema.name, ...annotationsOf(schema) } : {};
    switch (form.kind) {
      case "null":
      case "boolean":
        return { type: form.kind };
      case "scalar":
        return { ...about, ...form.jsonSchema() };
      case "record":
        return { ...about, ...this.record(form) };
      case "array":
        return { type: "array", items: this.use(form.item) };
      case "map":
        return { type: "object", additionalProperties: this.use(form.item) };
      case "union":
        return this.union(form.branches);
    }
  }

  private record({ fields }: RecordForm): JsonSchema {
    const required = new Set(fields.filter((field) => defaultDepth(field, this.options) === Infinity));
    const properties = fields.map((field) => [field.name, this.field(field, !required.has(field))] as const);
    return closedObject(
      properties,
      Array.from(required, ({ name }) => name),
    );
  }

  private field({ form, field, fallback }: FieldForm, hasDefault: boolean): JsonSchema {
    const schema = this.use(form);
    if (!field) return schema;
    const isShown = hasDefault && field.default!.size <= MAX_DEFAULT_SIZE;
    const plain = isShown ? unlessFault(() => this.writerOf(form)(fallback!(), Infinity)) : undefined;
    // Draft 7 ignores whatever stands beside a reference.
    const base = schema.$ref && this.dialect === "draft-07" ? { allOf: [schema] } : schema;
    return { ...base, ...annotationsOf(field), ...(plain !== undefined && { default: plain }) };
  }

  private union(branches: Branches): JsonSchema {
    const { all, optional, objects, byName } = branches;
    if (optional) return anyOf([this.use(optional.form), { type: "null" }]);
    const tags = Array.from(byName, ([name, { form }]) => closedObject([[name, this.use(form)]], [name]));
    const pairs = (branches.takesPairs ? all : []).map(({ name, fullName, form }) =>
      closedObject(
        [
          ["type", { type: "string", enum: [...new Set([name, fullName])] }],
          ["value", this.use(form)],
        ],
        ["type", "value"],
      ),
    );
    const others = all
      .filter((branch) => !objects.includes(branch))
      .map((branch) => {
        const claimed = claimedBefore(branch, branches);
        return claimed.length === 0 ? this.use(branch.form) : { allOf: [this.use(branch.form)], not: anyOf(claimed) };
      });
    return anyOf([...others, ...this.bareObjects(branches), ...tags, ...pairs]);
  }

  /**
   * Describes untagged objects. Their keys select the branch, whatever their values are. This mirrors
   * `Branches.ofKeys`.
   */
  private bareObjects({ objects, byName }: Branches): JsonSchema[] {
    const records = objects.filter(({ form }) => form.kind === "record");
    const tags = [...byName.keys()];
    const bare = (branch: Branch): JsonSchema => {
      const taken = tags.filter((tag) => takesKey(branch, tag));
      const isTag = { type: "object", minProperties: 1, maxProperties: 1, propertyNames: { enum: taken } };
      const rivals = branch.form.kind === "map" ? records.map((record) => keysSchema(record, "enough")) : [];
      const refused = [...(taken.length > 0 ? [isTag] : []), ...rivals];
      return refused.length === 0 ? this.use(branch.form) : { allOf: [this.use(branch.form)], not: anyOf(refused) };
    };
    const ambiguous = records.filter((one) => records.some((other) => canShareKeys(one, other)));
    const whole = (record: Branch): JsonSchema => ({ allOf: [bare(record), keysSchema(record, "all")] });
    const ofAmbiguous = [
      { oneOf: ambiguous.map((record) => keysSchema(record, "all")), anyOf: ambiguous.map(whole) },
      { oneOf: ambiguous.map((record) => keysSchema(record, "enough")), anyOf: ambiguous.map(bare) },
    ];
    return [
      ...objects.filter((one) => !ambiguous.includes(one)).map(bare),
      ...(ambiguous.length > 0 ? ofAmbiguous : []),
    ];
  }
}

export function jsonSchemaOf(root: Form, options: ValueOptions, dialect: Dialect): JsonSchema {
  const builder = new JsonSchemaBuilder(root, options, dialect);
  const { definitions, pending } = builder;
  const schema = builder.spellOut(root);
  for (const [name, form] of pending) definitions.set(name, builder.spellOut(form));
  const { uri, definitions: keyword } = DIALECTS[dialect];
  return { $schema: uri, ...schema, ...(definitions.size > 0 && { [keyword]: Object.fromEntries(definitions) }) };
}
