// The form in which a command is declared. The parser, help and completion all read it.

/** What an option and a positional argument have in common. */
export interface Parameter {
  readonly summary: string;
  /**
   * What the value stands for, such as FILE. Help prints it after an option, and completion offers values by it. An
   * option without one is a switch, which `--no-NAME` turns off.
   */
  readonly value?: string;
  readonly choices?: readonly string[];
  readonly required?: boolean;
}

export interface Positional extends Parameter {
  /** It takes all the remaining arguments. */
  readonly variadic?: boolean;
  /** An empty argument is refused without this, since it is usually a shell variable that was not set. */
  readonly mayBeEmpty?: boolean;
}

export interface Option extends Parameter {
  /**
   * By default an option is given once, with one value.
   *
   * - `optional`: it may also stand alone, or be negated, as a switch does.
   * - `repeated`: it may be given many times, with one value each time.
   * - `list`: it may be given many times, and takes every word up to the next option.
   */
  readonly arity?: "optional" | "repeated" | "list";
  /** Its one-letter form. */
  readonly letter?: string;
  readonly default?: string | boolean;
  /** The name of an option that it does not go with. */
  readonly conflicts?: string;
  /** The name of an option that must be given with it. */
  readonly needs?: string;
  /** Help, completion and suggestions leave it out. */
  readonly hidden?: boolean;
}

export interface Declaration {
  readonly name: string;
  readonly summary: string;
  /** They are typed in this order. */
  readonly positionals?: Readonly<Record<string, Positional>>;
  readonly options?: Readonly<Record<string, Option>>;
  readonly examples: readonly (readonly [line: string, meaning: string])[];
}

export type Arguments = Readonly<Record<string, unknown>>;

/** A command has either a handler or subcommands. */
export interface Command extends Declaration {
  readonly run?: (argv: Arguments) => Promise<void>;
  readonly subcommands?: readonly Command[];
}

type CamelCase<Name> = Name extends `${infer Head}-${infer Tail}` ? `${Head}${Capitalize<CamelCase<Tail>>}` : Name;

type Text<P> = P extends { choices: readonly (infer Choice)[] } ? Choice : string;
type Absent<P> = P extends { required: true } | { default: unknown } ? never : undefined;

type PositionalValue<P> = P extends { variadic: true } ? string[] : Text<P> | Absent<P>;
type OptionValue<O> = O extends { arity: "optional" }
  ? string | boolean
  : O extends { arity: "repeated" | "list" }
    ? string[]
    : O extends { value: string }
      ? Text<O>
      : boolean;

/** What a command's handler is given: each positional and option, under its name in camel case. */
export type ArgumentsOf<D extends Declaration> = (D extends { positionals: infer All }
  ? { readonly [Name in keyof All as CamelCase<Name>]: PositionalValue<All[Name]> }
  : unknown) &
  (D extends { options: infer All }
    ? { readonly [Name in keyof All as CamelCase<Name>]: OptionValue<All[Name]> | Absent<All[Name]> }
    : unknown);

/** Checks a declaration, and keeps its exact type for `ArgumentsOf`. */
export function declareCommand<const D extends Declaration>(declaration: D): D {
  return declaration;
}

/** Gives a command its handler, whose module is loaded only when the command runs. */
export function withHandler<D extends Declaration>(
  declaration: D,
  load: () => Promise<(argv: ArgumentsOf<D>) => void | Promise<void>>,
): Command {
  return { ...declaration, run: async (argv) => (await load())(argv as ArgumentsOf<D>) };
}

export type Named<P extends Parameter> = P & { readonly name: string };

export function optionsOf({ options = {} }: Declaration): Named<Option>[] {
  return Object.entries(options).map(([name, option]) => ({ ...option, name }));
}

export function positionalsOf({ positionals = {} }: Declaration): Named<Positional>[] {
  return Object.entries(positionals).map(([name, positional]) => ({ ...positional, name }));
}

/** The positional that takes the argument at an index, if any does. */
export function positionalAt(command: Declaration, index: number): Named<Positional> | undefined {
  const positionals = positionalsOf(command);
  return positionals[index] ?? positionals.find(({ variadic }) => variadic);
}

export function isSwitch({ value }: Option): boolean {
  return value === undefined;
}

export function needsValue(option: Option): boolean {
  return !isSwitch(option) && option.arity !== "optional";
}

export function isRepeatable({ arity }: Option): boolean {
  return arity === "repeated" || arity === "list";
}
