// Writes admin operations for a fleet that does not read the current version yet.
import { AdminOperationHistory } from "../../../generated/AdminOperation.history.js";
import type { AdminOperation } from "../../../generated/AdminOperation.js";
import { namedTypesOf } from "../../../schema/model.js";
import { parseSchema } from "../../../schema/parse/parse.js";
import { EncodeError } from "../../../wire/errors.js";
import { StreamError } from "../../errors.js";
import type { Writable } from "../../write/writer.js";

/** Thrown when the chosen admin version has no field for a part of the operation. */
class AdminVersionError extends StreamError {
  readonly version: number;
  readonly setting: string;

  constructor(version: number, setting: string, advice: string, cause: unknown) {
    const problem = `Admin version ${version} cannot carry ${setting}, so the operation was not written.`;
    super("ADMIN_VERSION_TOO_OLD", `${problem} ${advice}, or use a newer version.`, { cause });
    this.version = version;
    this.setting = setting;
  }
}

function settingsIn(schema: string): string[] {
  const settings = namedTypesOf(parseSchema(schema)).find(({ name }) => name === "StoreSettings");
  return settings?.type === "record" ? settings.fields.map(({ name }) => name) : [];
}

const FIRST_VERSION_WITH_SIZES = 4;

/** Says whether the admin version has a push's size. The size is only informative, so older versions leave it out. */
export function supportsSizes({ adminVersion }: { readonly adminVersion?: number | undefined }): boolean {
  return adminVersion === undefined || adminVersion >= FIRST_VERSION_WITH_SIZES;
}

function withoutTally(operation: AdminOperation): AdminOperation {
  const { change } = operation;
  if (change.type !== "Extension" || !change.value.finishTask) return operation;
  const finishTask = { ...change.value.finishTask, result: { ...change.value.finishTask.result, tally: null } };
  return { ...operation, change: { type: "Extension", value: { ...change.value, finishTask } } };
}

/** The protocols are cached, since a writer prints each new object's schema, which costs more than an operation. */
const protocols = new Map<number, Writable<AdminOperation>>();

/** Returns the protocol for an admin version. Its `encode` throws rather than drop any field that is set. */
export function adminOperationAt(version: number): Writable<AdminOperation> {
  if (!protocols.has(version)) protocols.set(version, protocolAt(version));
  return protocols.get(version)!;
}

function protocolAt(version: number): Writable<AdminOperation> {
  const { versions } = AdminOperationHistory;
  if (!versions.includes(version)) {
    throw new StreamError("BAD_ADMIN_VERSION", `The admin version is one of ${versions.join(", ")}, not ${version}.`);
  }
  const schema = AdminOperationHistory.schema(version);
  const refuse = (setting: string, cause?: unknown): never => {
    throw new AdminVersionError(version, setting, "Leave that unset", cause);
  };
  const encode: Writable<AdminOperation>["encode"] = (operation) => {
    // The encoder accepts an unknown setting at its default value, but older readers would ignore the change.
    if (operation.change.type === "UpdateStore") {
      const known = settingsIn(schema);
      for (const name of operation.change.value.changedSettings) if (!known.includes(name)) refuse(name);
    }
    try {
      return AdminOperationHistory.encode(
        supportsSizes({ adminVersion: version }) ? operation : withoutTally(operation),
        version,
      );
    } catch (error) {
      // If the current version refuses the operation too, this throws that error, since the version is not the cause.
      AdminOperationHistory.encode(operation, versions.at(-1)!);
      if (error instanceof EncodeError) refuse(error.path.split(".").at(-1)!, error);
      throw error;
    }
  };
  return { version, schema, encode };
}
