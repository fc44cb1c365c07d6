// Lays out a command's help page from its declaration.
import { type Command, isSwitch, type Named, needsValue, type Option, optionsOf, positionalsOf } from "./command.js";

/** Commands, under the titles of their sections. */
export type Groups = Readonly<Record<string, readonly Command[]>>;

type Row = readonly [term: string, meaning: string];
type Section = readonly [title: string, rows: readonly Row[]];

const MAX_WIDTH = 110;
const MIN_TEXT_WIDTH = 30;
/** These options have a section of their own. */
const PROJECT_OPTIONS = ["config", "protocols", "out", "level"];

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

export function optionLabel(option: Named<Option>): string {
  if (isSwitch(option)) return `--${option.name}`;
  return `--${option.name} ${needsValue(option) ? option.value! : `[${option.value!}]`}`;
}

export function usageOf(command: Command, path: string): string {
  const positionals = positionalsOf(command).map(({ name, variadic, required }) => {
    const label = name.toUpperCase() + (variadic ? "..." : "");
    return required ? label : `[${label}]`;
  });
  const options = optionsOf(command);
  const required = options.filter((option) => option.required).map(optionLabel);
  const parts = command.subcommands ? ["COMMAND"] : [...positionals, ...required];
  return ["Usage:", path, ...parts, ...(options.length > required.length ? ["[options]"] : [])].join(" ");
}

function meaningOf({ summary, choices, default: usual }: Option): string {
  const marked = (choice: string): string => (choice === usual ? `${choice} (default)` : choice);
  if (choices) return `${summary}. One of: ${choices.map(marked).join(", ")}`;
  return typeof usual === "string" ? `${summary} (default: ${usual})` : summary;
}

function optionRow(option: Named<Option>): Row {
  return [`${option.letter === undefined ? "    " : `-${option.letter}, `}${optionLabel(option)}`, meaningOf(option)];
}

function sectionsOf(command: Command, groups: Groups): Section[] {
  const options = optionsOf(command).filter(({ hidden }) => !hidden);
  return [
    ...Object.entries(groups).map(([title, all]): Section => [title, all.map(({ name, summary }) => [name, summary])]),
    ["Arguments", positionalsOf(command).map((one) => [one.name.toUpperCase(), meaningOf(one)])],
    ["Options", options.filter(({ name }) => !PROJECT_OPTIONS.includes(name)).map(optionRow)],
    ["Project options", options.filter(({ name }) => PROJECT_OPTIONS.includes(name)).map(optionRow)],
  ];
}

/** An example is never wrapped, so that it can be copied. */
export function helpOf(command: Command, path: string, groups?: Groups): string {
  const width = Math.min(MAX_WIDTH, process.stdout.columns || MAX_WIDTH);
  const { summary, examples, subcommands } = command;
  return [
    ...wrap(`${summary}.`, width),
    "",
    usageOf(command, path),
    ...layOut(sectionsOf(command, groups ?? { Commands: subcommands ?? [] }), width),
    "",
    "Examples:",
    ...examples.flatMap(([line, meaning]) => [`  ${line}`, ...wrap(meaning, width - 6).map((part) => `      ${part}`)]),
    ...(subcommands ? ["", `For a command's options and examples: ${path} COMMAND --help`] : []),
  ].join("\n");
}
