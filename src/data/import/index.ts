import { describeType } from "../../schema/describe.js";
import { isAnonymous, isNamed } from "../../schema/model.js";
import { findProtocol } from "../../tree/lookup.js";
import type { Tree } from "../../tree/model.js";
import type { Transaction } from "../../tree/transaction.js";
import { UsageError } from "../../tree/usage-error.js";
import { protocolName } from "./choose.js";
import { extract, type Choice } from "./extract.js";
import type { ImportFile } from "./file.js";
import { place, type Placement } from "./place.js";
import { CHANGING_SHARED, type SharedTwin, sharedTwinsOf } from "./shared-twins.js";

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
  /** Shared types that the schema defines too. The import leaves them as they are. */
  readonly twins: readonly SharedTwin[];
}

/** A new protocol would look like the change that was meant, and reach none of those that use the type. */
function sharedTypeError({ display }: Tree, { fullName, file }: SharedTwin, protocol: string): UsageError {
  return new UsageError(
    `${fullName} is a shared type, in ${display(file)}, and not a protocol. Nothing was changed.\n` +
      `${CHANGING_SHARED}\nTo make a protocol of it all the same, pass --protocol ${protocol}.`,
  );
}

/** Throws a SchemaError or a UsageError. */
export function importSchema(transaction: Transaction, tree: Tree, file: ImportFile, options: ImportOptions): Imported {
  const extracted = extract(tree, file, options);
  const { schema, leftOut } = extracted;
  if (isAnonymous(schema) && options.name === undefined) {
    throw new UsageError(`The type in ${tree.display(file.path)} has no name. Give the protocol one with --protocol.`);
  }
  const protocol = protocolName(tree, schema, tree.display(file.path), options.name);
  const twins = sharedTwinsOf(tree, schema);
  const own = twins.find(({ isOutermost, differs }) => isOutermost && differs);
  if (own && options.name === undefined && !findProtocol(tree, protocol)) throw sharedTypeError(tree, own, protocol);
  return {
    ...place(transaction, tree, protocol, extracted, options.replace ?? false),
    protocol,
    type: isNamed(schema) ? schema.fullName : describeType(schema),
    isList: !file.isContainer && schema.type === "union" && schema.branches.every(isNamed),
    leftOut,
    twins,
  };
}
