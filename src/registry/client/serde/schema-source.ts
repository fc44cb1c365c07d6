import { refuseStaleCode } from "../../../codec/compile.js";
import { parseSchema } from "../../../schema/parse/parse.js";
import { schemaText } from "../../../schema/print.js";
import { describe } from "../../../wire/fault.js";
import type { Protocol } from "../../../wire/protocol.js";
import type { RegistryClient } from "../client.js";
import { NO_SUBJECT, NO_VERSION, RegistryError } from "../error.js";
import { checkArguments, refuseUnknown } from "../options.js";
import { parseRegistered } from "../references.js";
import { listingAdvice, requireSubject, SUBJECT_OPTIONS, type SubjectOptions, versionSubject } from "../subject.js";

/**
 * Makes the `schemaSource` option of a stream consumer, for a protocol that is published with `versionSubjects`. A
 * subject's own numbers cannot say which version of a protocol they hold, and a wrong guess may decode without an error.
 */
export function createSchemaSource(
  client: RegistryClient,
  protocol: Pick<Protocol<unknown>, "name" | "schema">,
  options: SubjectOptions,
): (version: number) => Promise<string> {
  checkArguments(client, options);
  if (typeof (protocol as Partial<typeof protocol> | undefined)?.schema !== "string") {
    throw new TypeError(`The second argument is a generated protocol, not ${describe(protocol)}.`);
  }
  refuseStaleCode(protocol);
  refuseUnknown(options, SUBJECT_OPTIONS);
  const schema = parseSchema(protocol.schema);
  const base = requireSubject(schema, options);

  return async (version) => {
    const subject = versionSubject(base, version);
    const [only, ...others] = await client.versions(subject, { deleted: true });
    const where = `subject ${JSON.stringify(subject)} of ${client.url}`;
    if (only === undefined) {
      const fix =
        `Set "versionSubjects": true in the settings of ${protocol.name}, and run \`avrolve publish\`. ` +
        listingAdvice(protocol.name, schema, base);
      throw new RegistryError(`There is no ${where}, for ${protocol.name} v${version}. ${fix}`, { code: NO_SUBJECT });
    }
    if (others.length > 0) {
      const message = `The ${where} has several schemas. Delete permanently those that are not ${protocol.name} v${version}.`;
      throw new RegistryError(message, { code: NO_VERSION });
    }
    const registered = await client.version(subject, only, { deleted: true });
    return schemaText(await parseRegistered(client, registered), { docs: false });
  };
}
