import { treeOptions } from "../options.js";
import type { Argument, Command, Flag, Outline } from "./outline.js";
import { placeholderOf } from "./values.js";
import { isSwitch, needsValue } from "./words.js";

export interface Group {
  readonly title: string;
  readonly commands: readonly Command[];
}

type Row = readonly [term: string, meaning: string];
type Section = readonly [title: string, rows: readonly Row[]];

const MAX_WIDTH = 110;
const MIN_TEXT_WIDTH = 30;

function wrap(text: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(" ")) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + word.length < width) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(word);
  }
  return lines;
}

/** All sections share one column of meanings. */
function layOut(sections: readonly Section[], width: number): string[] {
  const column = Math.max(...sections.flatMap(([, rows]) => rows.map(([term]) => term.length))) + 4;
  const linesOf = ([term, meaning]: Row): string[] =>
    wrap(meaning, Math.max(width - column, MIN_TEXT_WIDTH)).map(
      (line, index) => (index === 0 ? `  ${term}` : "").padEnd(column) + line,
    );
  return sections.flatMap(([title, rows]) => (rows.length > 0 ? ["", `${title}:`, ...rows.flatMap(linesOf)] : []));
}

export function labelOf({ name }: Argument): string {
  return name.toUpperCase();
}

export function flagLabel(command: Command, flag: Flag): string {
  if (isSwitch(flag)) return `--${flag.name}`;
  const value = placeholderOf(command, flag);
  return `--${flag.name} ${needsValue(flag) ? value : `[${value}]`}`;
}

export function usageOf(command: Outline): string {
  const positionals = command.arguments.map((argument) => {
    const label = labelOf(argument) + (argument.isVariadic ? "..." : "");
    return argument.isRequired ? label : `[${label}]`;
  });
  const required = command.flags.filter(({ options }) => options.demandOption).map((flag) => flagLabel(command, flag));
  const parts = command.subcommands.length > 0 ? ["COMMAND"] : [...positionals, ...required];
  return ["Usage:", command.path, ...parts, ...(command.flags.length > required.length ? ["[options]"] : [])].join(" ");
}

function meaningOf({ choices, options }: Flag | Argument): string {
  const [description = "", usual] = [options.describe, options.default as unknown];
  const isUsual = (choice: string): string => (choice === usual ? `${choice} (default)` : choice);
  if (choices) return `${description}. One of: ${choices.map(isUsual).join(", ")}`;
  return typeof usual === "string" ? `${description} (default: ${usual})` : description;
}

function sectionsOf(command: Outline, groups: readonly Group[]): Section[] {
  const flagRow = (flag: Flag): Row => [
    `${flag.letter === undefined ? "    " : `-${flag.letter}, `}${flagLabel(command, flag)}`,
    meaningOf(flag),
  ];
  const flags = command.flags.filter(({ options }) => !options.hidden);
  const isShared = ({ name }: Flag): boolean => Object.hasOwn(treeOptions, name);
  return [
    ...groups.map(({ title, commands }): Section => [title, commands.map((one) => [one.name, one.description])]),
    ["Arguments", command.arguments.map((one) => [labelOf(one), meaningOf(one)])],
    ["Options", flags.filter((flag) => !isShared(flag)).map(flagRow)],
    ["Project options", flags.filter(isShared).map(flagRow)],
  ];
}

/** An example is never wrapped, so that it can be copied. */
export function helpOf(command: Outline, groups?: readonly Group[]): string {
  const width = Math.min(MAX_WIDTH, process.stdout.columns || MAX_WIDTH);
  const { description, examples, subcommands, path } = command;
  return [
    ...wrap(`${description}.`, width),
    "",
    usageOf(command),
    ...layOut(sectionsOf(command, groups ?? [{ title: "Commands", commands: subcommands }]), width),
    "",
    "Examples:",
    ...examples.flatMap((example) => [
      `  ${example.line}`,
      ...wrap(example.description, width - 6).map((line) => `      ${line}`),
    ]),
    ...(subcommands.length > 0 ? ["", `For a command's options and examples: ${path} COMMAND --help`] : []),
  ].join("\n");
}
