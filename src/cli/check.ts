import { realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { CommandModule } from "yargs";
import manifest from "../../package.json" with { type: "json" };
import type { Finding } from "../compat/finding.js";
import { describeRollout } from "../compat/rollout.js";
import { type Advice, type Format, formatFindings, FORMATS } from "../report/format.js";
import { passes } from "../report/summary.js";
import { wantsColour } from "../report/terminal.js";
import { byPlace, checkTree } from "../tree/check.js";
import { disk, pathFrom } from "../tree/disk.js";
import { type Arrival, rolloutAdvice } from "../tree/gate/arrivals.js";
import { checkAgainstBase } from "../tree/gate/check.js";
import { compareWith } from "../tree/gate/comparison.js";
import { repositoryRoot } from "../tree/gate/git.js";
import { loadTree } from "../tree/load.js";
import { requireProtocols } from "../tree/lookup.js";
import type { Tree } from "../tree/model.js";
import { RULES } from "../tree/rules.js";
import { readText } from "../tree/text.js";
import { UsageError } from "../tree/usage-error.js";
import { type TreeArguments, treeOptions, valued } from "./options.js";
import { type Project, projectFrom } from "./project.js";

interface CheckArguments extends Omit<TreeArguments, "config"> {
  readonly config?: string[] | undefined;
  readonly base?: string | undefined;
  /** A URL, or true for that of the environment or the config. */
  readonly registry?: unknown;
  readonly format: Format;
  readonly witnesses: boolean;
  readonly inherited: boolean;
}

interface Outcome {
  readonly tree: Tree;
  readonly findings: readonly Finding[];
  readonly advice: readonly Arrival[];
  /** The URL of the registry that it was compared with. */
  readonly registry?: string;
}

/** Each once, by its real folder: a link may lead into a repository from outside. */
function projectsFrom(argv: CheckArguments): Project[] {
  const projects = (argv.config ?? [undefined]).map((config) => {
    const project = projectFrom({ ...argv, config });
    return { ...project, configFile: join(realpathSync(dirname(project.configFile)), basename(project.configFile)) };
  });
  const distinct = [...new Map(projects.map((project) => [project.configFile, project])).values()];
  if (distinct.length === 1 || argv.protocols === undefined) return distinct;
  throw new UsageError("--protocols names one tree, so it does not go with several configs.");
}

/** A person opens paths from where they stand; a CI system, and anyone with several trees, from the repository's root. */
function originOfPaths(projects: readonly Project[], format: Format): string {
  const { cwd, configFile } = projects[0]!;
  if (projects.length === 1 && (format === "text" || format === "json")) return cwd;
  return repositoryRoot(dirname(configFile)) ?? cwd;
}

function check(project: Project, ref: string | undefined): Outcome {
  const tree = loadTree(project);
  if (ref === undefined) return { tree, findings: checkTree(requireProtocols(tree)), advice: rolloutAdvice(tree) };
  const comparison = compareWith(ref, tree, project.overrides);
  if (comparison.base.protocols.length === 0) requireProtocols(tree);
  return { tree, findings: checkAgainstBase(comparison), advice: rolloutAdvice(tree, comparison) };
}

async function againstRegistry(outcome: Outcome, flag: unknown): Promise<Outcome> {
  if (flag === undefined || flag === false) return outcome;
  // An unset variable in a pipeline must not turn the gate off, or point it elsewhere.
  if (flag !== true && (typeof flag !== "string" || flag === ""))
    throw new UsageError("--registry takes a URL, or nothing.");
  const { registryFindings } = await import("./registry/sync-client.js");
  const { url, findings } = await registryFindings(flag === true ? undefined : flag, outcome.tree);
  return { ...outcome, findings: [...outcome.findings, ...findings].sort(byPlace), registry: url };
}

function adviceOf({ protocol, version, rollout }: Arrival, config: string | undefined): Advice {
  const { order, rollbackSafe, needsFreeze } = rollout;
  const text = describeRollout(rollout);
  return { protocol, version, ...(config !== undefined && { config }), order, rollbackSafe, needsFreeze, text };
}

async function run(argv: CheckArguments): Promise<void> {
  const projects = projectsFrom(argv);
  const origin = originOfPaths(projects, argv.format);
  const display = (path: string): string => pathFrom(origin, path);
  const outcomes: Outcome[] = [];
  for (const project of projects) {
    outcomes.push(await againstRegistry(check({ ...project, display }, argv.base), argv.registry));
  }
  const references = [...new Set([argv.base, ...outcomes.map(({ registry }) => registry)])].filter(Boolean);
  const findings = outcomes.flatMap((outcome) => outcome.findings);
  const protocols = outcomes.flatMap(({ tree }) => tree.protocols);
  const isMonorepo = outcomes.length > 1;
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
      protocols: protocols.map(({ name }) => name),
      versions: protocols.flatMap(({ versions }) => versions).length,
      base: references.length > 0 ? references.join(" and ") : undefined,
      configFile: display(projects[0]!.configFile),
    },
    advice,
    configs: isMonorepo ? new Map(configs) : undefined,
  });
  process.stdout.write(output);
  if (!passes(findings)) process.exitCode = 1;
}

export const checkCommand: CommandModule<object, CheckArguments> = {
  command: "check",
  describe: "Check that every version is valid, compatible and, once released, unchanged",
  builder: (yargs) =>
    yargs
      .options({
        base: { ...valued, describe: "The git branch, tag or commit that this work will join" },
        registry: { describe: "Also check against a schema registry: this URL, or with none the configured one" },
        format: { choices: FORMATS, default: "text" as const, requiresArg: true, describe: "The output's format" },
        witnesses: { type: "boolean", default: false, describe: "Show a value and its bytes for each break" },
        inherited: { type: "boolean", default: false, describe: "List the notes on locked versions one by one" },
        ...treeOptions,
        config: { ...treeOptions.config, array: true, describe: "One or more configs (default: the nearest)" },
      })
      .hide("out")
      .example("$0 check --base origin/main", "In CI: also refuse changes to what main has released")
      .example("$0 check --registry http://localhost:8081", "Also refuse what that registry would refuse")
      .example("$0 check --config services/*/avrolve.json", "Check a monorepo's trees in one run"),
  handler: run,
};
