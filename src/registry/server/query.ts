import { ApiError } from "../core/errors.js";

/** Every query parameter of the API. A route names those that it takes, and ignores the rest. */
export const PARAMETERS = {
  defaultToGlobal: ["boolean", "Where the subject has none of its own, give the registry's"],
  deleted: ["boolean", "Include what is soft-deleted"],
  deletedOnly: ["boolean", "Only what is soft-deleted"],
  fetchMaxId: ["boolean", "Add the highest id issued, as maxId"],
  force: ["boolean", "Enter IMPORT mode though subjects exist"],
  format: ["string", "resolved inlines the references"],
  latestOnly: ["boolean", "Only each subject's latest version"],
  limit: ["integer", "The most items to give; 0 or less means the default"],
  normalize: ["boolean", "Sort custom attributes, aliases and references first"],
  offset: ["integer", "How many items to skip"],
  permanent: ["boolean", "Purge what is already soft-deleted"],
  subjectPrefix: ["string", "Only subjects that start with this"],
  verbose: ["boolean", "Add a message for each break"],
} as const;

export type ParameterName = keyof typeof PARAMETERS;

interface Types {
  boolean: boolean;
  integer: number;
  string: string;
}
export type Query = { readonly [Name in ParameterName]?: Types[(typeof PARAMETERS)[Name][0]] };

function valueOf(name: ParameterName, text: string): Types[keyof Types] {
  switch (PARAMETERS[name][0]) {
    case "boolean":
      return text.toLowerCase() === "true";
    case "string":
      return text;
    case "integer":
      if (/^-?\d+$/.test(text)) return Number(text);
      throw new ApiError(400, `The parameter ${name} is a whole number, not ${JSON.stringify(text)}.`);
  }
}

/** Where a parameter is repeated, the first counts. An empty one is absent. */
export function queryOf(given: unknown, names: readonly ParameterName[] = []): Query {
  const query: Record<string, unknown> = {};
  for (const name of names) {
    const value = (given as Record<string, string | string[] | undefined>)[name];
    const text = Array.isArray(value) ? value[0] : value;
    if (text) query[name] = valueOf(name, text);
  }
  return query;
}
