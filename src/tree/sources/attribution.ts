// A type that several protocols use is checked within each of them. These functions find the type whose declaration a
// finding is in, and merge the repeated findings into one.
import { amend, type Finding, SEVERITIES } from "../../compat/finding.js";
import { causeOf } from "../../compat/history/causes.js";
import { partsOf } from "../../compat/rules/parts.js";
import { groupBy } from "../../schema/groups.js";
import type { Json } from "../../schema/json.js";
import { listOf } from "../../schema/versions.js";
import type { Protocol, Tree } from "../model.js";
import { comparableOf, type Entry, Owners } from "./entries.js";

const USERS_NAMED = 20;

/** The type whose declaration a finding is in, and the finding's path from that type. */
export interface Attribution {
  readonly owner: Protocol & { readonly source: Entry };
  readonly path: string;
}

/** Lists the protocols that get code, and the types that are only checked. */
export function checkedProtocols({ protocols, sources }: Pick<Tree, "protocols" | "sources">): Protocol[] {
  return [...protocols, ...(sources?.embedded ?? [])];
}

/** The short names of the types that use it, messages first. */
export function reachedBy({ users }: Entry): string[] {
  const sorted = users.toSorted((a, b) => Number(b.isMessage) - Number(a.isMessage));
  return [...new Set(sorted.map(({ shortName }) => shortName))];
}

export class Attributions {
  private readonly owners: Owners;
  private readonly byName = new Map<string | undefined, Attribution["owner"]>();
  private readonly byEntry = new Map<Entry | undefined, Attribution["owner"]>();
  private readonly paths = new Map<Entry, Map<Json, string>>();

  constructor(tree: Pick<Tree, "protocols" | "sources">) {
    this.owners = new Owners(tree.sources?.entries ?? []);
    for (const protocol of checkedProtocols(tree).toReversed()) {
      const { name, source } = protocol;
      if (!source) continue;
      const owner = { ...protocol, source };
      this.byName.set(name, owner);
      this.byEntry.set(source, owner);
    }
  }

  /** Attributes a finding to a type. Undefined for a finding that is not about a source. */
  of(finding: Finding): Attribution | undefined {
    const { path } = finding;
    const finder = this.byName.get(finding.protocol);
    const owner = finder && this.byEntry.get(this.owners.at(finding));
    const start = owner && this.pathsIn(finder.source).get(owner.source.type.json);
    if (!owner || start === undefined || !path.startsWith(start)) return finder && { owner: finder, path };
    return { owner, path: path.slice(start.length).replace(/^\./, "") };
  }

  /** Whether the finding lies in the declaration of another checked type than its own protocol's. */
  isElsewhere(finding: Finding): boolean {
    const [finder, owner] = [this.byName.get(finding.protocol), this.owners.at(finding)];
    return finder !== undefined && owner !== undefined && owner !== finder.source;
  }

  private pathsIn(entry: Entry): Map<Json, string> {
    let paths = this.paths.get(entry);
    if (!paths) {
      const schema = comparableOf(entry);
      const types = (schema ? partsOf(schema) : []).filter(({ kind }) => kind === "type");
      this.paths.set(entry, (paths = new Map(types.map(({ type, path }) => [type.json, path]))));
    }
    return paths;
  }
}

function reachSentence(entry: Entry): string {
  const names = reachedBy(entry);
  const more = names.length > USERS_NAMED ? [`${names.length - USERS_NAMED} more`] : [];
  return names.length === 0 ? "" : ` It reaches ${listOf([...names.slice(0, USERS_NAMED), ...more])}.`;
}

/**
 * Picks one of several findings with the same cause. A message's finding wins over that of a type within it, so that
 * the message's settings and waivers apply.
 */
function representativeOf(same: readonly Finding[], messages: ReadonlySet<string | undefined>): Finding {
  const rank = ({ inherited, protocol, severity }: Finding): number =>
    (inherited ? 100 : 0) + (messages.has(protocol) ? 0 : 10) + SEVERITIES.indexOf(severity);
  return same.reduce((a, b) => (rank(b) < rank(a) ? b : a));
}

/** The checker's fixes use JSON syntax, so this rewrites them for an IDL file. */
function withIdlFix(finding: Finding): Finding {
  if (!finding.fix || !/\.avdl$/i.test(finding.file ?? "")) return finding;
  const fix = finding.fix
    .replace(/"default": ("(?:[^"\\]|\\.)*"|[\w[\]{}]+)/g, "`= $1`")
    .replace(/"aliases": (\[.*?\])/g, "`@aliases($1)`");
  return amend(finding, { fix });
}

/** Gives one finding for each cause in the sources, under the short name of the type that holds it. */
export function oncePerCause(tree: Pick<Tree, "protocols" | "sources">, findings: readonly Finding[]): Finding[] {
  if (!tree.sources) return [...findings];
  const attributions = new Attributions(tree);
  const messages = new Set(tree.protocols.map(({ name }) => name));
  const causes = groupBy(findings, (finding) => {
    const { rule, file, line, column } = finding;
    const cause = attributions.of(finding) && causeOf(finding);
    return cause === undefined ? finding : JSON.stringify([rule, file, line, column, cause]);
  });
  return Array.from(causes.values(), (same) => {
    const finding = withIdlFix(representativeOf(same, messages));
    const attribution = attributions.of(same.find((one) => !attributions.isElsewhere(one)) ?? finding);
    if (!attribution) return finding;
    const { owner, path } = attribution;
    const protocol = owner.inPlace ? owner.source.shortName : owner.name;
    if (causeOf(finding) === undefined) return owner.name === finding.protocol ? amend(finding, { protocol }) : finding;
    const merged = amend(finding, { protocol, path, message: finding.message + reachSentence(owner.source) });
    if (owner.name !== finding.protocol) delete merged.version;
    return merged;
  });
}
