// Derives the protobuf message that a person would write for an Avro schema, so that both carry the same data.
import protobuf from "protobufjs";
import { type RecordSchema, type Schema, tagsOf, type UnionSchema } from "../../src/schema/model.js";

type Values = Record<string, unknown>;

/** How a type is held in a field, and how a value with raw logical types becomes that field's. */
interface Slot {
  readonly type: string;
  readonly shape?: "repeated" | "map";
  readonly convert: (value: never) => unknown;
}

const SCALARS = {
  ...{ null: "bool", boolean: "bool", int: "sint32", long: "sint64", float: "float", double: "double" },
  ...{ bytes: "bytes", fixed: "bytes", string: "string" },
};

class Translator {
  readonly root = new protobuf.Root();
  private readonly records = new Map<RecordSchema, Slot>();

  /** Protobuf has no list of lists, nor a list that may be null: a message goes between. */
  single(schema: Schema): Slot {
    const slot = this.slot(schema);
    if (!slot.shape) return slot;
    return this.message(
      () => [["items", slot]],
      (value) => ({ items: value }),
    );
  }

  private slot(schema: Schema): Slot {
    switch (schema.type) {
      case "record":
        return this.records.get(schema) ?? this.record(schema);
      case "union":
        return this.union(schema);
      case "enum":
        return { type: "int32", convert: (symbol: string) => schema.symbols.indexOf(symbol) };
      case "array": {
        const { type, convert } = this.single(schema.items);
        return { type, shape: "repeated", convert: (items: never[]) => items.map((item) => convert(item)) };
      }
      case "map": {
        const { type, convert } = this.single(schema.values);
        const convertAll = (map: Map<string, never>): Values =>
          Object.fromEntries([...map].map(([key, item]) => [key, convert(item)]));
        return { type, shape: "map", convert: convertAll };
      }
      default:
        return {
          type: SCALARS[schema.type],
          convert: (value: unknown) => (typeof value === "bigint" ? Number(value) : value),
        };
    }
  }

  private record(schema: RecordSchema): Slot {
    return this.message(
      (self) => {
        this.records.set(schema, self);
        return schema.fields.map(({ name, type }) => [name, this.slot(type)]);
      },
      (value) => value,
    );
  }

  private union(schema: UnionSchema): Slot {
    const tags = tagsOf(schema);
    const branches = schema.branches.flatMap((branch, index) => (branch.type === "null" ? [] : { branch, index }));
    if (tags.every((tag) => tag === undefined)) return this.single(branches[0]!.branch);
    return this.message(
      () => branches.map(({ branch, index }) => [`branch${index}`, this.single(branch)]),
      ({ type, value }: Values) => ({ [`branch${tags.indexOf(type as string)}`]: value }),
    );
  }

  private message(fieldsOf: (self: Slot) => [string, Slot][], valuesOf: (value: never) => Values): Slot {
    const message = new protobuf.Type(`Message${this.root.nestedArray.length}`);
    this.root.add(message);
    const convert = (value: never): Values => {
      const values = valuesOf(value);
      const present = fields.filter(([name]) => values[name] != null);
      return Object.fromEntries(present.map(([name, slot]) => [name, slot.convert(values[name] as never)]));
    };
    const self = { type: message.name, convert };
    const fields = fieldsOf(self);
    for (const [index, [name, { type, shape }]] of fields.entries()) {
      if (shape === "map") message.add(new protobuf.MapField(name, index + 1, "string", type));
      else message.add(new protobuf.Field(name, index + 1, type, shape));
    }
    return self;
  }
}

export function protobufOf(schema: Schema): { type: protobuf.Type; convert: (value: unknown) => Values } {
  const translator = new Translator();
  const { type, convert } = translator.single(schema);
  return { type: translator.root.lookupType(type), convert: convert as (value: unknown) => Values };
}
