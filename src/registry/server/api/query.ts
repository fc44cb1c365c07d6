import { ApiError, CODES } from "../../core/errors.js";
import { int32 } from "../../core/requests/parameters.js";

/** Every query parameter of the API. A route names those that it takes, and ignores the rest. */
export const PARAMETERS = {
  after: ["string", "Where the list goes on: the last answer's next"],
  aliases: ["boolean", "Add each subject's aliases, and the subjects of aliases that have the prefix"],
  associationType: ["list", "Only schemas with such an association, so none"],
  context: ["string", "Only this context"],
  contextPrefix: ["string", "Only contexts that start with this"],
  defaultToGlobal: ["boolean", "Where it has none of its own, give the one in force"],
  deleted: ["boolean", "Include what is soft-deleted"],
  deletedAsNegative: ["boolean", "Include soft-deleted versions, as negative numbers"],
  deletedOnly: ["boolean", "Only what is soft-deleted"],
  fetchMaxId: ["boolean", "Add the highest id issued in the context, as maxId"],
  findTags: ["list", "Add the records and fields that have one of these tags, or any for *, as schemaTags"],
  force: ["boolean", "Enter IMPORT mode though subjects exist"],
  format: ["string", "resolved inlines the references"],
  key: ["list", "A property of the metadata"],
  latestOnly: ["boolean", "Only each subject's latest version"],
  lifecycle: ["list", "Only schemas with such an association, so none unless it is NONE"],
  limit: ["integer", "The most items to give; 0 or less means the default"],
  normalize: ["boolean", "Sort custom attributes, aliases and references first"],
  offset: ["integer", "How many items to skip"],
  only: ["string", "Fill only this list: versions, subjects, types or fields"],
  permanent: ["boolean", "Purge what is already soft-deleted"],
  recursive: ["boolean", "Delete the modes of a context's subjects too"],
  referenceFormat: ["string", "qualified names the context in each reference"],
  resourceType: ["string", "Only schemas with such an association, so none"],
  ruleType: ["string", "Only schemas with such a rule, so none"],
  service: ["string", "A reader's name"],
  subject: ["string", "A context, as :.name:, or a subject; for an id, one that holds it"],
  subjectPrefix: ["string", "Only subjects that start with this; :*: stands for every context"],
  text: ["string", "What to search for; without it, the subjects are listed"],
  type: ["list", "A full name; those that read it under other subjects are given too"],
  user: ["string", "Only what this user announced"],
  value: ["list", "The value of the key in the same place"],
  verbose: ["boolean", "Add a message for each break"],
} as const;

export type ParameterName = keyof typeof PARAMETERS;

interface Types {
  boolean: boolean;
  integer: number;
  string: string;
  list: readonly string[];
}
export type Query = { readonly [Name in ParameterName]?: Types[(typeof PARAMETERS)[Name][0]] };

/** Parses a parameter. If one that is not a list is repeated, the first counts. An empty number counts as absent. */
function valueOf(name: ParameterName, texts: readonly string[]): Types[keyof Types] | undefined {
  const text = texts[0]!;
  switch (PARAMETERS[name][0]) {
    case "boolean":
      return text.toLowerCase() === "true";
    case "string":
      return text;
    case "list":
      return texts;
    case "integer":
      if (text === "") return undefined;
      if (int32(text) !== undefined) return Number(text);
      // Confluent's web server answers a bad number with 404.
      throw new ApiError(CODES.notFound, `The parameter ${name} is a whole number, not ${JSON.stringify(text)}.`);
  }
}

export function queryOf(given: unknown, names: readonly ParameterName[] = []): Query {
  const query: Record<string, unknown> = {};
  for (const name of names) {
    const value = (given as Record<string, string | string[] | undefined>)[name];
    if (value !== undefined) query[name] = valueOf(name, Array.isArray(value) ? value : [value]);
  }
  return query;
}
