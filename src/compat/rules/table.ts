import type { Finding, Rule, Severity } from "../finding.js";
import type { PairChecks } from "../pair/issue.js";
import * as breaks from "./breaks.js";
import { connectTypeChanged } from "./connect-types.js";
import { defaultUnfit } from "./default-values.js";
import * as hazards from "./hazards.js";
import * as lints from "./lints.js";
import * as typeChanges from "./type-changes.js";

/** A rule with its function. The function's key says which input it is called with. */
interface CheckedRule extends Rule, PairChecks {
  readonly severity: Severity;
  readonly lint?: lints.LintCheck;
  readonly typeChange?: typeChanges.TypeChangeCheck;
  /** The rule rests on a guessed rename, which is meaningful only between neighbouring versions. */
  readonly isGuess?: true;
}

const BREAK = { kind: "break", severity: "error" } as const;
const HAZARD = { kind: "hazard", severity: "warning" } as const;
const LINT = { kind: "lint", severity: "warning" } as const;

export const RULE_TABLE: Readonly<Record<string, CheckedRule>> = {
  "field-without-default": {
    ...BREAK,
    record: breaks.fieldWithoutDefault,
    purpose: "A field that the writer lacks has a default in the reader.",
    explanation:
      "The reader has no value to give the field. Adding a field without a default breaks backward, and removing one breaks forward. A nullable type is not a default, and nor is the default of an enum. Give new fields a default, and keep old ones that have none.",
  },
  "default-without-value": {
    ...BREAK,
    values: breaks.defaultWithoutValue,
    purpose: "A default that a read needs has a value under the value options.",
    explanation:
      'Avro accepts 9223372036854775807 as the default of any long, but it makes no Date, and no number where longs is "number", as it is with avsc\'s values. Reading data that lacks the field then throws, as if there were no default: adding the field breaks backward, and removing it breaks forward. The same goes for bytes that are no big-decimal, and for a default with more values than maxZeroWidthItems allows. Use another default, or the options that the finding names. `checkCompatibility` and a registry have no value options, and do not report it.',
  },
  "type-mismatch": {
    ...BREAK,
    mismatch: breaks.typeMismatch,
    purpose: "The reader's type is the writer's, or one that it promotes to.",
    explanation:
      "Avro widens int to long, float or double, long to float or double, and float to double, and reads string and bytes as each other. Any other change fails, and a widening breaks forward. Keep the type, and add a new field for the new one.",
  },
  "name-mismatch": {
    ...BREAK,
    mismatch: breaks.nameMismatch,
    purpose: "A record, enum or fixed keeps its name, or the reader has the writer's as an alias.",
    explanation:
      "Named types match by their name without the namespace, or by an alias in the reader. An alias mends the backward direction only, as released readers do not have it. Breaks inside the renamed type are reported too.",
  },
  "fixed-size-changed": {
    ...BREAK,
    mismatch: breaks.fixedSizeChanged,
    purpose: "A fixed keeps its size.",
    explanation: "Neither size can be read as the other. Keep it, and add a field of a new fixed type with a default.",
  },
  "decimal-changed": {
    ...BREAK,
    mismatch: breaks.decimalChanged,
    purpose: "A decimal keeps its scale, and the reader's has room for the writer's digits.",
    explanation:
      "The bytes hold the digits without the point, so another scale turns 123.45 into 1.2345. A lower precision cannot hold every value, so lowering it breaks backward, and raising it breaks forward. Keep both, and add a new field for the new ones.",
  },
  "missing-union-branch": {
    ...BREAK,
    mismatch: breaks.missingUnionBranch,
    purpose: "The reader has a branch for each type that the writer can write.",
    explanation:
      "Values of that branch fail, while the others are read. Removing a branch breaks backward; adding one, null included, breaks forward. Keep old branches. To add one, upgrade every reader before the branch is written, and waive the finding.",
  },
  "missing-enum-symbol": {
    ...BREAK,
    enum: breaks.missingEnumSymbol,
    purpose: "The reader's enum has each of the writer's symbols, or a default.",
    explanation:
      "Values with that symbol fail. Removing a symbol breaks backward, and adding one breaks forward, unless the reader's enum has a default of its own: the field's default does not count. Give enums a default such as UNKNOWN from the start.",
  },

  "logical-type-changed": {
    ...HAZARD,
    scalar: hazards.logicalTypeChanged,
    purpose: "A value keeps its logical type and unit.",
    explanation:
      "Resolution looks at the underlying type and converts nothing, so milliseconds read as microseconds turn 2023 into 1970. Adding or removing a logical type is reported where that changes the value that code sees. Add a new field for the new meaning.",
  },
  "connect-type-changed": {
    ...HAZARD,
    scalar: connectTypeChanged,
    purpose: "A value keeps its Kafka Connect type and unit.",
    explanation:
      "Kafka Connect and Debezium say what a value means in connect.name and connect.parameters, which Avro ignores. So a Timestamp read as a MicroTimestamp turns 2023 into 1970, and a Decimal's new scale moves the point. Names for one unit, such as Connect's and Debezium's Timestamp, count as the same. Adding or removing a name is reported where it stands for a time, a duration or a decimal that no logical type on the other side matches. Parameters that only describe a column or its bounds are passed over. Add a new field for the new meaning.",
  },
  "decimal-widened": {
    ...HAZARD,
    scalar: hazards.decimalWidened,
    purpose: "A decimal is not read with a greater precision, which stricter readers refuse.",
    explanation:
      "At the same scale every value is read as it was written, by avrolve and by Avro Java. The specification lets decimals match only if their precisions agree, and libraries that follow it refuse the pair. Check the libraries that read the data, or keep the precision.",
  },
  "lossy-promotion": {
    ...HAZARD,
    scalar: hazards.lossyPromotion,
    purpose: "A whole number is not read as a type that rounds it.",
    explanation:
      "Avro allows int to float, long to float and long to double, but a float is exact only up to 2^24 and a double up to 2^53. Identifiers and counters beyond that change in silence. Keep the whole-number type.",
  },
  "bytes-read-as-string": {
    ...HAZARD,
    scalar: hazards.bytesReadAsString,
    purpose: "Bytes are not read as a string.",
    explanation:
      "Avro allows it, but only UTF-8 survives: avrolve refuses other bytes, and other readers replace them. Keep bytes, unless every value is text.",
  },
  "rename-without-alias": {
    ...HAZARD,
    record: hazards.renameWithoutAlias,
    isGuess: true,
    purpose: "A renamed field has its old name as an alias.",
    explanation:
      "Without an alias, a rename is one field removed and another added: the value is dropped and the default is read. It is reported where the two hold the same kind of value and have like names or docs. Names are alike if they differ in case, underscores, an abbreviation, a slip or an added word. Position and default are no evidence. Add the alias, or waive the finding if they are unrelated.",
  },
  "field-replaced": {
    ...HAZARD,
    severity: "note",
    record: hazards.fieldReplaced,
    isGuess: true,
    purpose: "A field that takes another's place is meant to lose its value.",
    explanation:
      "A record loses one field and gains one in its place, with the same type and the same default other than null. Neither name nor doc suggests a rename, but old data now reads as a default that passes for a real value. If the two are one field, add the old name as an alias.",
  },
  "writer-alias-ignored": {
    ...HAZARD,
    record: hazards.writerAliasIgnored,
    purpose: "A reader does not lose a field that the writer has renamed.",
    explanation:
      "Only the reader's aliases count. After a rename with an alias, new code reads old data, but old code drops the renamed field and reads its default. Keep the name, or upgrade every reader first.",
  },
  "ambiguous-alias": {
    ...HAZARD,
    record: hazards.ambiguousAlias,
    purpose: "A field matches one of the writer's fields at most.",
    explanation:
      "Where a field's name and an alias both match, as when two fields swap names, avrolve goes by the name, and other libraries differ. Rename to names that were never used.",
  },
  "alias-dropped": {
    ...HAZARD,
    typeChange: typeChanges.aliasDropped,
    purpose: "A field keeps the aliases that earlier versions need.",
    explanation:
      "Aliases do not chain: after a second rename a field needs both of its old names, or the oldest data reads as the default. Reported at BACKWARD_TRANSITIVE and FULL_TRANSITIVE. Keep every alias.",
  },
  "default-changed": {
    ...HAZARD,
    record: hazards.defaultChanged,
    enum: hazards.enumDefaultChanged,
    purpose: "A field or an enum keeps its default.",
    explanation:
      "A default is what data without the field means, so changing it changes stored data after the fact, and two versions disagree on the same bytes. Keep it, and set the new value in the code that writes.",
  },
  "symbol-read-as-default": {
    ...HAZARD,
    severity: "note",
    enum: hazards.symbolReadAsDefault,
    purpose: "A symbol that the reader lacks is read as the enum's default.",
    explanation:
      "That is what an enum's default is for, but the symbol is lost, and a reader that writes the value back stores the default. Check that the default is a safe stand-in.",
  },
  "name-reused": {
    ...HAZARD,
    typeChange: typeChanges.nameReused,
    purpose: "The name of a removed field or symbol is not used again.",
    explanation:
      "Fields and symbols match by name, so old values flow into the new one, whatever they meant. Reported at every level but NONE, since old data can outlive the versions that a level compares. Choose a name that was never used.",
  },
  "branch-read-as-another": {
    ...HAZARD,
    branch: hazards.branchReadAsAnother,
    purpose: "A union's branch is not read as another that has the same short name.",
    explanation:
      "Named types match by their name without the namespace, so a reader that has a.Lid and lacks b.Lid reads both as a.Lid, and cannot tell them apart. Keep both branches, and give new ones a short name of their own.",
  },
  "union-tag-changed": {
    ...HAZARD,
    branch: hazards.unionTagChanged,
    purpose: "A union's branch keeps its tag, or stays without one.",
    explanation:
      "A union's value is { type, value }, where the tag is the branch's short name, or its full name on a clash. A rename, a promotion or a new branch with the same short name changes the tag, and code or JSON with the old one no longer matches. Beside null alone a value is bare, so a third branch wraps it, and the loss of that unwraps it. With avsc's values, the same goes for its wrapped unions and their full names.",
  },

  "invalid-name": {
    ...LINT,
    severity: "error",
    lint: lints.flaws("invalid-name"),
    purpose: "A new name has only A-Z, a-z, 0-9 and _, and no digit first.",
    explanation:
      "Producers such as Debezium and Spark emit names with a hyphen, `$`, an accent or a stray dot, and most Avro libraries refuse them. avrolve reads, writes and generates code for such a schema, so a name that is locked, or that the version before had, fails nothing. Give a new type, namespace, field or symbol a valid name. To correct an old type or field, keep its old name as an alias. A symbol has no alias, so keep an old one.",
  },
  "invalid-default": {
    ...LINT,
    severity: "error",
    lint: lints.flaws("invalid-default"),
    purpose: "A new default is a value of its type.",
    explanation:
      "Old libraries and registries did not check defaults, so old schemas have null for a string, or an enum's default that is no symbol. Such a default counts as none. One that is locked, or that the version before had, fails nothing. Write a value of the type, or remove the default.",
  },
  "nonstandard-name": {
    ...LINT,
    lint: lints.flaws("nonstandard-name"),
    purpose: "A type is not named after a primitive, and its namespace is a string.",
    explanation:
      "Avro Java accepts a type such as shop.string, and ignores a namespace that is not a string. Other libraries refuse both. Rename the type and keep its old name as an alias, or correct the namespace.",
  },
  "nonstandard-default": {
    ...LINT,
    lint: lints.flaws("nonstandard-default"),
    purpose: "A default is written as the specification says, and not only as Avro Java accepts.",
    explanation:
      "Such a default has the value that Java gives it. A float or a double in quotes is that number, a fixed is cut or filled up with zeros to its size, and a character that is no byte is a question mark. A field's default that is no symbol of its enum, and an enum's that is no string, count as none. Other libraries refuse the schema or read another value. Write a value of the type.",
  },
  "defined-twice": {
    ...LINT,
    lint: lints.flaws("defined-twice"),
    purpose: "A schema defines each type once.",
    explanation:
      "Avro Java accepts a second definition that repeats the first, and most other libraries refuse it. The first one counts, with its docs and aliases. Refer to the type by its name after that.",
  },
  "used-before-definition": {
    ...LINT,
    lint: lints.flaws("used-before-definition"),
    purpose: "A file defines a type before it uses the name.",
    explanation:
      "Avro Java accepts a name that is defined further down since 1.12, and most other libraries refuse it. Move the definition to the first use.",
  },
  "misspelt-attribute": {
    ...LINT,
    lint: lints.misspeltAttribute,
    purpose: "An unknown attribute is not a slip for one of Avro's.",
    explanation:
      'Avro accepts any attribute, so a field with "defualt" is valid and has no default. Only keys close to an attribute that the object lacks are reported. Correct the spelling.',
  },
  "duplicate-key": {
    ...LINT,
    lint: lints.duplicateKey,
    purpose: "A JSON object has each key once.",
    explanation: "The last one wins here, and other parsers may take the first or refuse the file. Remove one.",
  },
  "logical-type-on-field": {
    ...LINT,
    lint: lints.logicalTypeOnField,
    purpose: "A logical type stands on the type, not on the field.",
    explanation: "On a field it is metadata, and values have the plain underlying type. Move it into the type.",
  },
  "logical-type-ignored": {
    ...LINT,
    lint: lints.logicalTypeIgnored,
    purpose: "A logical type is spelt right and valid where it stands.",
    explanation:
      "The specification has readers ignore an unknown or invalid logical type, so values have the plain underlying type. A name that is like none of Avro's is taken for your own, and is not reported.",
  },
  "default-on-type": {
    ...LINT,
    lint: lints.defaultOnType,
    purpose: "A default stands on the field, not on its type.",
    explanation:
      "Of the types, only an enum has a default. On an array, a map or any other it is ignored, and the field stays required. Move it out to the field.",
  },
  "default-unfit": {
    ...LINT,
    lint: defaultUnfit,
    purpose: "A default is a value of its logical type, and bytes are not in base64.",
    explanation:
      'Avro checks a default against the underlying type alone. So a decimal\'s default of "0.00" is four bytes that stand for a large amount, and so is its "AA==", which is zero in base64. An empty uuid cannot be encoded again, and a timestamp past the year 275760 makes no Date. With logicalTypes set to "raw", only decimals and base64 are reported. A read that needs a default and cannot have it is also a break: default-without-value.',
  },
  "union-default-not-first": {
    ...LINT,
    severity: "note",
    lint: lints.unionDefaultNotFirst,
    purpose: "A union's default is of its first branch.",
    explanation:
      "Avro 1.12 lets a default match any branch, but earlier libraries refuse the schema or misread the default. Put the default's branch first if they have to load it.",
  },
};

/** The rules about schemas and their evolution, by id. */
export const COMPAT_RULES: Readonly<Record<string, Rule>> = RULE_TABLE;

/** The lints that are errors only in a new schema, since a schema that is already in use works in spite of them. */
export const TOLERATED_RULES: readonly string[] = ["invalid-name", "invalid-default"];

/** Whether a finding is a break that only some values show, so that code can avoid it. */
export function isAvoidable({ rule }: Finding): boolean {
  return rule === "missing-union-branch" || rule === "missing-enum-symbol";
}
