import { describeType } from "../../schema/describe.js";
import { isNamed } from "../../schema/model.js";
import type { Tree } from "../../tree/model.js";
import type { Transaction } from "../../tree/transaction.js";
import { protocolName } from "./choose.js";
import { extract, type Choice } from "./extract.js";
import type { ImportFile } from "./file.js";
import { place, type Placement } from "./place.js";

export interface ImportOptions extends Choice {
  readonly replace?: boolean | undefined;
}

export interface Imported extends Placement {
  readonly protocol: string;
  /** What the schema is, in a few words. */
  readonly type: string;
  /** Whether it is a union of named types, which a file that only lists its types also looks like. */
  readonly isList: boolean;
  readonly leftOut: readonly string[];
}

/** Throws a SchemaError or a UsageError. */
export function importSchema(transaction: Transaction, tree: Tree, file: ImportFile, options: ImportOptions): Imported {
  const extracted = extract(tree, file, options);
  const { schema, leftOut } = extracted;
  const protocol = protocolName(tree, schema, tree.display(file.path), options.name);
  return {
    ...place(transaction, tree, protocol, extracted, options.replace ?? false),
    protocol,
    type: isNamed(schema) ? schema.fullName : describeType(schema),
    isList: !file.isContainer && schema.type === "union" && schema.branches.every(isNamed),
    leftOut,
  };
}
