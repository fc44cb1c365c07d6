// Values to JSON text.
import { memoize } from "../../codec/memoize.js";
import {
  type Branch,
  type Branches,
  checkedRecord,
  entriesOf,
  fieldIn,
  type Form,
  inBranch,
  type MapForm,
  type RecordForm,
  type ScalarForm,
} from "../../values/form.js";
import { quoted } from "../../values/scalars.js";
import { mismatch, reject, within, withinKey } from "../../wire/fault.js";

/**
 * `depthLeft` is how many more recursive records may be entered. It throws a Fault, or TOO_LONG soon after the text
 * passes `room` characters.
 */
export type Print = (value: unknown, depthLeft: number, room: number) => string;

export const TOO_LONG = new Error("The text is too long to make at once.");

/** Escapes can make a string's JSON six times as long, so its length is checked first. */
function sizedPrinter({ print }: ScalarForm): Print {
  return (value, _, room) => {
    if (((value as ArrayLike<unknown> | null | undefined)?.length ?? 0) > room) throw TOO_LONG;
    return print(value);
  };
}

function recordPrinter(form: RecordForm, printerOf: (form: Form) => Print): Print {
  const { fields } = form;
  const prefixes = fields.map(({ name }, index) => `${index === 0 ? "{" : ","}${quoted(name)}:`);
  let printers: Print[] | undefined;
  return (value, depthLeft, room) => {
    const record = checkedRecord(form, value, depthLeft);
    printers ??= fields.map((field) => printerOf(field.form));
    let text = fields.length === 0 ? "{" : "";
    let index = 0;
    try {
      for (; index < fields.length; index++) {
        const field = fieldIn(record, form, fields[index]!);
        text += prefixes[index]! + printers[index]!(field, depthLeft - form.depth, room - text.length);
        if (text.length > room) throw TOO_LONG;
      }
    } catch (error) {
      throw within(error, `.${fields[index]!.name}`);
    }
    return `${text}}`;
  };
}

function arrayPrinter(print: Print): Print {
  return (value, depthLeft, room) => {
    if (!Array.isArray(value)) throw mismatch("an array", value);
    let text = "[";
    let index = 0;
    try {
      for (; index < value.length; index++) {
        text += (index > 0 ? "," : "") + print(value[index], depthLeft, room - text.length);
        if (text.length > room) throw TOO_LONG;
      }
    } catch (error) {
      throw within(error, `[${index}]`);
    }
    return `${text}]`;
  };
}

function mapPrinter(form: MapForm, print: Print): Print {
  return (value, depthLeft, room) => {
    let text = "";
    for (const entry of entriesOf(form, value)) {
      if (text.length + entry[0].length > room) throw TOO_LONG;
      try {
        text += `${text === "" ? "" : ","}${quoted(entry[0])}:${print(entry[1], depthLeft, room - text.length)}`;
      } catch (error) {
        throw withinKey(error, entry[0]);
      }
    }
    return `{${text}}`;
  };
}

/** Whether a value's JSON, with no tag, is read back into the same branch. */
export function isBare(branches: Branches, branch: Branch, value: unknown, json: string): boolean {
  const { form, tag } = branch;
  if (tag === undefined) return true;
  if (form.kind === "record") return branches.isBareRecord(branch);
  if (form.kind === "map")
    return branches.isBareObject(
      branch,
      Array.from(entriesOf(form, value), ([key]) => key),
    );
  if (form.kind !== "scalar") return true;
  const isString = json.startsWith('"');
  return branches.isBareScalar(branch, isString ? (JSON.parse(json) as string) : json, isString);
}

export function openingOf({ name, fullName }: Branch, isPlain: boolean): string {
  return `{${quoted(isPlain ? name : fullName)}:`;
}

function unionPrinter(branches: Branches, printers: readonly Print[], isPlain: boolean): Print {
  const openings = branches.all.map((branch) => openingOf(branch, isPlain));
  return (value, depthLeft, room) => {
    if (value === null && branches.hasNull) return "null";
    const branch = branches.ofValue(value);
    try {
      const own = branch.unwrap(value);
      const json = printers[branch.index]!(own, depthLeft, room);
      return isPlain && isBare(branches, branch, own, json) ? json : `${openings[branch.index]!}${json}}`;
    } catch (error) {
      throw inBranch(error, branch);
    }
  };
}

export function jsonPrinters(isPlain: boolean): (form: Form) => Print {
  const printerOf = memoize((form: Form): Print => {
    switch (form.kind) {
      case "null":
        return (value) => (value === null ? "null" : reject("null", value));
      case "boolean":
        return (value) => (value === true ? "true" : value === false ? "false" : reject("a boolean", value));
      case "scalar":
        return ["string", "bytes", "fixed"].includes(form.schema?.type ?? "") ? sizedPrinter(form) : form.print;
      case "record":
        return recordPrinter(form, printerOf);
      case "array":
        return arrayPrinter(printerOf(form.item));
      case "map":
        return mapPrinter(form, printerOf(form.item));
      case "union":
        return unionPrinter(
          form.branches,
          form.branches.all.map((branch) => printerOf(branch.form)),
          isPlain,
        );
    }
  });
  return printerOf;
}
