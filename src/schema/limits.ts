export const MAX_SCHEMA_LENGTH = 16 * 1024 * 1024;
/** Types within types, through references too; and values within a default. Keeps every walk within the call stack. */
export const MAX_TYPE_DEPTH = 500;
/** A record takes three levels of JSON, and a default may add as many as a type. */
export const MAX_JSON_DEPTH = 4 * MAX_TYPE_DEPTH;
/** A namespace is repeated in the full name of every type within it. */
export const MAX_NAME_LENGTH = 1000;
/** Values looked at while reading a schema's defaults. A `{}` costs one for each field that it leaves out. */
export const MAX_DEFAULT_STEPS = 5_000_000;
export const MAX_DECIMAL_PRECISION = 1_000_000;
/** Of a union's branches with one short name or alias, this many are tried for a fit. Trying all would be quadratic. */
export const MAX_NAMESAKES = 32;

/** A schema's problems are reported up to this many. */
export const MAX_PROBLEMS = 100;
