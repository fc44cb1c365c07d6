import { describeType } from "../../schema/describe.js";
import { checkedDigest } from "../../schema/meaning.js";
import { isAnonymous, isNamed } from "../../schema/model.js";
import type { Transaction } from "../../tree/files/transaction.js";
import { findProtocol } from "../../tree/lookup.js";
import type { Tree } from "../../tree/model.js";
import { highestOf } from "../../tree/release/workflow.js";
import { UsageError } from "../../tree/usage-error.js";
import type { Choice } from "./choose.js";
import type { ImportFile } from "./declarations.js";
import { extract, type Extract } from "./extract.js";
import { place, type Placement } from "./place.js";
import { CHANGING_SHARED, type SharedDefinition, sharedDefinitionsOf } from "./shared-types.js";
import { type Target, targetOf } from "./target.js";

export interface ImportOptions extends Choice {
  readonly replace?: boolean | undefined;
}

export interface OutdatedProtocol {
  readonly protocol: string;
  readonly fullName: string;
}

export interface Imported
  extends Placement, Omit<Target, "name">, Pick<Extract, "isFromList" | "leftOut" | "borrowed"> {
  readonly protocol: string;
  /** What the schema is, in a few words. */
  readonly type: string;
  /** Other protocols whose types the source defines with another meaning than their highest versions have. */
  readonly outdated: readonly OutdatedProtocol[];
  /** Shared types that the schema defines too. The import leaves them as they are. */
  readonly sharedDefinitions: readonly SharedDefinition[];
}

/**
 * Refuses to import a changed shared type as a new protocol, since the change would reach none of the protocols that
 * use the type.
 */
function sharedTypeError({ display }: Tree, { fullName, file }: SharedDefinition, protocol: string): UsageError {
  return new UsageError(
    `${fullName} is a shared type, in ${display(file)}, and not a protocol. Nothing was changed.\n` +
      `${CHANGING_SHARED}\nTo make a protocol of it all the same, pass --protocol ${protocol}.`,
  );
}

function outdatedBy({ schema, typeNamed }: Extract, { protocols }: Tree): OutdatedProtocol[] {
  return protocols.flatMap((protocol) => {
    const highest = highestOf(protocol).schema;
    if (!highest || !isNamed(highest)) return [];
    const type = typeNamed(highest.fullName);
    const differs = type && type !== schema && checkedDigest(type) !== checkedDigest(highest);
    return differs ? { protocol: protocol.name, fullName: highest.fullName } : [];
  });
}

/** Throws a SchemaError or a UsageError. */
export function importSchema(transaction: Transaction, tree: Tree, file: ImportFile, options: ImportOptions): Imported {
  const extracted = extract(tree, file, options);
  const { schema, isFromList, leftOut, borrowed } = extracted;
  if (isAnonymous(schema) && options.name === undefined) {
    throw new UsageError(`The type in ${tree.display(file.path)} has no name. Give the protocol one with --protocol.`);
  }
  const { name: protocol, ...target } = targetOf(tree, extracted, tree.display(file.path), options.name);
  const sharedDefinitions = sharedDefinitionsOf(tree, schema);
  const own = sharedDefinitions.find(({ isOutermost, differs }) => isOutermost && differs);
  if (own && options.name === undefined && !findProtocol(tree, protocol)) throw sharedTypeError(tree, own, protocol);
  return {
    ...place(transaction, tree, protocol, extracted, {
      replace: options.replace ?? false,
      isContainer: file.isContainer,
    }),
    ...target,
    protocol,
    type: isNamed(schema) ? schema.fullName : describeType(schema),
    isFromList,
    leftOut,
    borrowed,
    outdated: outdatedBy(extracted, tree).filter((one) => one.protocol !== protocol),
    sharedDefinitions,
  };
}
