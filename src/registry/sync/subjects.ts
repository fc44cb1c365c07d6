// Maps protocols to subjects, and subjects to protocols.
import { isNamed, type Schema } from "../../schema/model.js";
import { ownSettings } from "../../tree/config/settings.js";
import { asProtocolName } from "../../tree/load/layout.js";
import type { Protocol, Tree } from "../../tree/model.js";
import { UsageError } from "../../tree/usage-error.js";
import { defaultSubject } from "../client/subject.js";
import { quoted } from "./model.js";

/** This leaves room for other folders within the 260 characters of a Windows path, which has the name twice. */
const MAX_NAME_LENGTH = 64;
const WINDOWS_DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)$/i;

/** Gives the subjects that the config lists for a protocol, or that its files are named after. */
export function namedSubjectsOf({ config }: Tree, protocol: Protocol): readonly string[] | undefined {
  return ownSettings(config, protocol).subjects ?? (protocol.subjects?.length ? protocol.subjects : undefined);
}

export function subjectsOf(tree: Tree, protocol: Protocol): readonly string[] {
  const { name, versions, current } = protocol;
  const named = namedSubjectsOf(tree, protocol);
  if (named) return named;
  const schema = versions.findLast((one) => one.version <= current && one.schema)?.schema;
  if (!schema) return [];
  return [defaultSubject(name, schema)];
}

export function protocolsBySubject(tree: Tree, protocols = tree.protocols): Map<string, Protocol> {
  const owners = new Map<string, Protocol>();
  for (const protocol of tree.protocols) {
    for (const subject of subjectsOf(tree, protocol)) {
      const other = owners.get(subject) ?? protocol;
      if (other !== protocol) {
        throw new UsageError(
          `${other.name} and ${protocol.name} both map to the subject ${quoted(subject)}. ` +
            `Give one another in ${tree.display(tree.configFile)}: "settings": { "${protocol.name}": { "subjects": ["…"] } }`,
        );
      }
      owners.set(subject, protocol);
    }
  }
  const wanted = new Set(protocols);
  return new Map([...owners].filter(([, protocol]) => wanted.has(protocol)));
}

/** Picks a name for a subject's new protocol that is not in `taken` in any case, and adds it there in lower case. */
export function freeProtocolName(subject: string, latest: Schema, taken: Set<string>): string {
  const source = isNamed(latest) && latest.fullName === subject ? latest.name : subject;
  const words = source
    .normalize("NFD")
    .replace(/\p{Mark}/gu, "")
    .match(/[a-z\d]+/gi);
  const usable = asProtocolName((words?.join("-") ?? "Subject").slice(0, MAX_NAME_LENGTH));
  const wanted = WINDOWS_DEVICE.test(usable) ? `${usable}Protocol` : usable;
  let name = wanted;
  for (let number = 2; taken.has(name.toLowerCase()); number++) name = `${wanted}_${number}`;
  taken.add(name.toLowerCase());
  return name;
}
