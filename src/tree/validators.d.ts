// The build compiles validators.js from json-schemas/, since loading ajv takes longer than checking a small tree.
import type { ErrorObject } from "ajv";

export interface Validator {
  (value: unknown): boolean;
  /** The errors of the last call. */
  errors?: ErrorObject[] | null;
}

export const validateConfig: Validator;
export const validateLock: Validator;
