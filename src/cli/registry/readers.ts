// The `readers` command.
import { type RegistryClient, RegistryError } from "../../registry/client/index.js";
import { forgetReader, type ListedReader, listReaders, type ReaderList } from "../../registry/client/readers.js";
import { CODES } from "../../registry/core/errors.js";
import { describeReach, describeRefusal, describeTime } from "../../registry/core/readers/wording.js";
import { quoted } from "../../registry/sync/model.js";
import { whyUnknown } from "../../registry/sync/publish/readers.js";
import { count, safeJson } from "../../report/terminal.js";
import { loadTree } from "../../tree/load/load.js";
import { UsageError } from "../../tree/usage-error.js";
import { Failure } from "../failure.js";
import { print, table, tell } from "../print.js";
import { projectFrom } from "../project.js";
import type { ArgumentsOf } from "../usage/command.js";
import { namedRegistry } from "../values.js";
import type { readersCommand } from "./commands.js";
import { clientAt, registryUrl } from "./connect.js";

type ReadersArguments = ArgumentsOf<typeof readersCommand>;

const FIELDS_SHOWN = 6;

/** `Order.id, Order.total` is shown as `id, total`, where all are of one record. */
function fieldsOf(fields: readonly string[] | undefined, most: number): string {
  if (!fields) return "all";
  const records = new Set(fields.map((field) => field.split(".")[0]));
  const names = records.size === 1 ? fields.map((field) => field.slice(field.indexOf(".") + 1)) : fields;
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "") || "-";
}

function rowsOf({ subject, service, user, builds }: ListedReader, most: number): string[][] {
  return builds.map((build) => {
    const { instances, lastSeen, versions, unreadable, fields } = build;
    const running = instances > 0 ? String(instances) : `0, since ${describeTime(lastSeen)}`;
    const reach = [versions, unreadable].map((some) => (some ? describeReach(some, build) || "-" : "?"));
    return [subject, service, user ?? "", running, ...reach, fieldsOf(fields, most)];
  });
}

function printList({ readers, refused }: ReaderList, subject: string | undefined): void {
  const most = subject === undefined ? FIELDS_SHOWN : Infinity;
  const heading = ["Subject", "Service", "User", "Running", "Reads", "Cannot read", "Fields"];
  const rows = [heading, ...readers.flatMap((reader) => rowsOf(reader, most))];
  const hasUsers = readers.some(({ user }) => user !== undefined);
  if (readers.length > 0)
    print(...table(hasUsers ? rows : rows.map((row) => row.toSpliced(heading.indexOf("User"), 1))));
  else print(`No reader${subject === undefined ? "" : ` of ${quoted(subject)}`} has announced itself.`);
  tell(...refused.map((refusal) => `warning: The list is not whole. ${describeRefusal(refusal)}`));
}

async function forget(
  client: RegistryClient,
  service: string,
  { subject, user, format }: ReadersArguments,
): Promise<void> {
  const forgotten = await forgetReader(client, { service, subject, user });
  if (format === "json") print(safeJson({ readersVersion: 1, service, ...forgotten }));
  else print(`Forgot ${quoted(service)} as a reader of ${forgotten.subjects.map(quoted).join(", ")}.`);
  if (forgotten.instances > 0)
    tell(`warning: It has ${count(forgotten.instances, "running instance")}, and will be back in seconds.`);
}

export async function runReaders(argv: ReadersArguments): Promise<void> {
  const { subject, format, user } = argv;
  if (user !== undefined && argv.forget === undefined) throw new UsageError("--user goes with --forget.");
  const client = clientAt(namedRegistry(argv.registry) ?? registryUrl(undefined, loadTree(projectFrom(argv))));
  try {
    if (argv.forget !== undefined) {
      await forget(client, argv.forget, argv);
      return;
    }
    const list = await listReaders(client, subject);
    if (format === "json") print(safeJson({ readersVersion: 1, ...list }));
    else printList(list, subject);
  } catch (error) {
    if (!(error instanceof RegistryError)) throw error;
    if (error.code === CODES.noReader)
      throw new Failure(`${client.url} knows no such reader. To list them: avrolve readers`);
    throw new UsageError(
      `${argv.forget === undefined ? "The readers are unknown" : "Cannot forget it"}. ${whyUnknown(client, error)}`,
    );
  }
}
