// The `check` command.
import { realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import manifest from "../../../package.json" with { type: "json" };
import type { Finding } from "../../compat/finding.js";
import { describeRollout } from "../../compat/rollout.js";
import { type Advice, type Format, formatFindings } from "../../report/format.js";
import { passes } from "../../report/summary.js";
import { wantsColour } from "../../report/terminal.js";
import { byPlace, checkTree } from "../../tree/check/check.js";
import { treesToCheck, withPaths } from "../../tree/check/paths.js";
import { RULES } from "../../tree/check/rules.js";
import { disk, isWithin, pathFrom } from "../../tree/files/disk.js";
import { readText } from "../../tree/files/text.js";
import { changesOf, type ProtocolChanges } from "../../tree/gate/changes.js";
import { checkAgainstBase } from "../../tree/gate/check.js";
import { compareWith, type Comparison } from "../../tree/gate/comparison.js";
import { rolloutAdvice, type VersionRollout } from "../../tree/gate/rollout.js";
import { removedConfigs } from "../../tree/gate/settings.js";
import { repositoryRoot } from "../../tree/git/git.js";
import type { Project } from "../../tree/load/load.js";
import { requireProtocols } from "../../tree/lookup.js";
import type { Tree } from "../../tree/model.js";
import { oncePerCause } from "../../tree/sources/attribution.js";
import { withCommittedFaults } from "../../tree/sources/committed.js";
import { hasSources } from "../../tree/sources/past.js";
import { patternAt } from "../../tree/sources/selection.js";
import { UsageError } from "../../tree/usage-error.js";
import { checkedIn } from "../failure.js";
import { configAt, projectFrom } from "../project.js";
import type { ArgumentsOf } from "../usage/command.js";
import { registryUrlIn } from "../values.js";
import type { checkCommand } from "./commands.js";

type CheckArguments = ArgumentsOf<typeof checkCommand>;

interface Outcome {
  readonly tree: Tree;
  readonly comparison?: Comparison;
  readonly findings: readonly Finding[];
  readonly advice: readonly VersionRollout[];
  /** The URL of the registry that it was compared with. */
  readonly registry?: string;
}

/** Lists each project once, by its real folder, since a link may lead into a repository from outside. */
function projectsFrom(argv: CheckArguments): Project[] {
  const paths = argv.path.length > 0 ? argv.path : undefined;
  if (paths && argv.protocols !== undefined) throw new UsageError("Give paths or --protocols, not both.");
  if (paths && argv.config && argv.config.length > 1) throw new UsageError("Paths go with one config at a time.");
  const stray = argv.config?.slice(1).find((one) => /\.av(sc|dl|pr)$/i.test(one) || !disk.read(configAt(one)));
  if (stray !== undefined) {
    throw new UsageError(
      `${stray} is not a config. --config takes all the words after it, so put any paths to check before it.`,
    );
  }
  const projects = (argv.config ?? [undefined]).map((config) => {
    const found = projectFrom({ ...argv, config });
    const project = paths ? withPaths(found, paths) : found;
    return { ...project, configFile: join(realpathSync(dirname(project.configFile)), basename(project.configFile)) };
  });
  const distinct = [...new Map(projects.map((project) => [project.configFile, project])).values()];
  if (distinct.length === 1 || argv.protocols === undefined) return distinct;
  throw new UsageError("--protocols names one tree, so it does not go with several configs.");
}

/** Paths are shown from the working folder, but from the repository's root for a CI system or for several trees. */
function originOfPaths(projects: readonly Project[], format: Format): string {
  const { cwd, configFile, overrides } = projects[0]!;
  if (projects.length === 1 && (format === "text" || format === "json")) return cwd;
  const [path] = overrides?.paths ?? [];
  if (path === undefined) return repositoryRoot(dirname(configFile)) ?? cwd;
  const [{ base }, root] = [patternAt(cwd, path), repositoryRoot(cwd)];
  return root !== undefined && isWithin(root, base) ? root : (repositoryRoot(base) ?? cwd);
}

function check(project: Project, loaded: Tree, ref: string | undefined): Outcome {
  if (ref === undefined) {
    const tree = hasSources(loaded) ? withCommittedFaults(loaded) : loaded;
    return { tree, findings: checkTree(requireProtocols(tree)), advice: rolloutAdvice(tree) };
  }
  const comparison = compareWith(ref, loaded, project.overrides);
  const { tree, base, inPlace } = comparison;
  if (base.protocols.length === 0 && !inPlace?.removed.length) requireProtocols(tree);
  return { tree, comparison, findings: checkAgainstBase(comparison), advice: rolloutAdvice(tree, comparison) };
}

async function againstRegistry(outcome: Outcome, argv: CheckArguments): Promise<Outcome> {
  const { registry: flag, ignoreReader: ignored } = argv;
  if (flag === undefined || flag === false) {
    if (ignored) throw new UsageError("--ignore-reader goes with --registry.");
    return outcome;
  }
  const { registryFindings } = await import("../registry/gates.js");
  const { url, findings } = await registryFindings(registryUrlIn(flag), outcome.tree, {
    comparison: outcome.comparison,
    ignored,
  });
  return { ...outcome, findings: [...outcome.findings, ...findings].sort(byPlace), registry: url };
}

function adviceOf({ protocol, version, rollout }: VersionRollout, config: string | undefined): Advice {
  const { order, rollbackSafe, needsFreeze } = rollout;
  const text = describeRollout(rollout);
  const subject = { protocol, ...(version !== undefined && { version }), ...(config !== undefined && { config }) };
  return { ...subject, order, rollbackSafe, needsFreeze, text };
}

function changesIn(outcomes: readonly Outcome[]): ProtocolChanges[] | undefined {
  const changes = outcomes.flatMap(({ tree, comparison }) => changesOf(tree, comparison));
  return changes.length > 0 || outcomes.some(({ comparison }) => comparison) ? changes : undefined;
}

export async function runCheck(argv: CheckArguments): Promise<void> {
  const projects = projectsFrom(argv);
  const origin = originOfPaths(projects, argv.format);
  const display = (path: string): string => pathFrom(origin, path);
  const outcomes: Outcome[] = [];
  for (const { project, tree } of projects.flatMap((one) =>
    treesToCheck({ ...one, display }, argv.config !== undefined),
  )) {
    const outcome = await againstRegistry(check(project, tree, argv.base), argv);
    outcomes.push({ ...outcome, findings: oncePerCause(outcome.tree, outcome.findings) });
  }
  const references = [...new Set([argv.base, ...outcomes.map(({ registry }) => registry)])].filter(Boolean);
  // A shell pattern of configs does not match one that the branch has deleted.
  const removed = argv.config ? removedConfigs(outcomes.flatMap(({ comparison }) => comparison ?? [])) : [];
  const findings = [...outcomes.flatMap((outcome) => outcome.findings), ...removed];
  const protocols = outcomes.flatMap(({ tree }) => tree.protocols);
  const isMonorepo = new Set(outcomes.map(({ tree }) => tree.configFile)).size > 1;
  const advice = outcomes.flatMap(({ tree, advice }) =>
    advice.map((one) => adviceOf(one, isMonorepo ? display(tree.configFile) : undefined)),
  );
  const configs = outcomes.flatMap(({ tree, findings }) =>
    findings.map((finding) => [finding, display(tree.configFile)] as const),
  );
  const output = formatFindings(argv.format, findings, {
    readFile: (file) => readText(disk, resolve(origin, file)),
    colour: wantsColour(process.stdout),
    witnesses: argv.witnesses,
    inherited: argv.inherited,
    rules: RULES,
    toolVersion: manifest.version,
    checked: {
      ...checkedIn(protocols),
      base: references.length > 0 ? references.join(" and ") : undefined,
      configFile: display(projects[0]!.configFile),
    },
    advice,
    // Only this format lists them, and they take time to find.
    changes: argv.format === "markdown" ? changesIn(outcomes) : undefined,
    configs: isMonorepo ? new Map(configs) : undefined,
  });
  process.stdout.write(output);
  if (!passes(findings)) process.exitCode = 1;
}
