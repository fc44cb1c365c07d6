// JSON text that is too long to make at once. A small value can have a vast text, as where it repeats a long name.
import { constants, transcode } from "node:buffer";
import {
  type Branch,
  type Branches,
  checkedRecord,
  entriesOf,
  fieldIn,
  type Form,
  inBranch,
  type ScalarForm,
} from "../../values/form.js";
import { quoted } from "../../values/scalars.js";
import { Fault, mismatch, within, withinKey } from "../../wire/fault.js";
import { isBytes } from "../../wire/values.js";
import { isBare, openingOf, type Print } from "./print.js";

/** A text whole, or in pieces that are made as they are asked for. No piece ends within a character. */
export type Text = string | Iterable<string>;

/** Text is handed on about this many characters at a time. */
export const PIECE_LENGTH = 64 * 1024;

/** A walk yields the walk of each nested value to a loop, so that deep values need no deep call stack. */
type Walk = Generator<string | Walk, void>;

function* quotedSlices(text: string): Walk {
  yield '"';
  for (let start = 0, end; start < text.length; start = end) {
    end = start + PIECE_LENGTH;
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++;
    yield quoted(text.slice(start, end)).slice(1, -1);
  }
  yield '"';
}

/** The content of a scalar's JSON string, if that is longer than a piece. */
function longString(form: ScalarForm, value: unknown): string | undefined {
  if (!(typeof value === "string" || isBytes(value)) || value.length <= PIECE_LENGTH) return undefined;
  const plain = form.toPlain(value);
  return typeof plain === "string" && plain.length > PIECE_LENGTH ? plain : undefined;
}

/** Gives the same text and the same faults as `jsonPrinters`, whose printers it uses for the leaves. */
export function piecePrinter(
  root: Form,
  printerOf: (form: Form) => Print,
  isPlain: boolean,
): (value: unknown, maxDepth: number) => Generator<string, void> {
  function* inUnion(branches: Branches, branch: Branch, value: unknown, depthLeft: number): Walk {
    const { form } = branch;
    const long = form.kind === "scalar" ? longString(form, value) : undefined;
    const part = long === undefined ? partOf(form, value, depthLeft) : quotedSlices(long);
    const hasNoTag = (): boolean =>
      long === undefined || branch.tag === undefined
        ? isBare(branches, branch, value, typeof part === "string" ? part : "")
        : branches.isBareScalar(branch, long, true);
    const isTagged = !isPlain || !hasNoTag();
    if (isTagged) yield openingOf(branch, isPlain);
    yield part;
    if (isTagged) yield "}";
  }

  function* compound(form: Form, value: unknown, depthLeft: number): Walk {
    let separator = "";
    if (form.kind === "record") {
      const record = checkedRecord(form, value, depthLeft);
      yield "{";
      for (const field of form.fields) {
        try {
          yield `${separator}${quoted(field.name)}:`;
          yield partOf(field.form, fieldIn(record, form, field), depthLeft - form.depth);
        } catch (error) {
          throw within(error, `.${field.name}`);
        }
        separator = ",";
      }
      yield "}";
    } else if (form.kind === "array") {
      if (!Array.isArray(value)) throw mismatch("an array", value);
      yield "[";
      for (let index = 0; index < value.length; index++) {
        try {
          if (index > 0) yield ",";
          yield partOf(form.item, value[index], depthLeft);
        } catch (error) {
          throw within(error, `[${index}]`);
        }
      }
      yield "]";
    } else if (form.kind === "map") {
      yield "{";
      for (const [key, item] of entriesOf(form, value)) {
        try {
          yield separator;
          yield key.length > PIECE_LENGTH ? quotedSlices(key) : quoted(key);
          yield ":";
          yield partOf(form.item, item, depthLeft);
        } catch (error) {
          throw withinKey(error, key);
        }
        separator = ",";
      }
      yield "}";
    } else if (form.kind === "union") {
      const branch = form.branches.ofValue(value);
      try {
        yield* inUnion(form.branches, branch, branch.unwrap(value), depthLeft);
      } catch (error) {
        throw inBranch(error, branch);
      }
    }
  }

  function partOf(form: Form, value: unknown, depthLeft: number): string | Walk {
    switch (form.kind) {
      case "null":
      case "boolean":
        return printerOf(form)(value, depthLeft, Infinity);
      case "scalar": {
        const long = longString(form, value);
        return long === undefined ? form.print(value) : quotedSlices(long);
      }
      case "union":
        return value === null && form.branches.hasNull ? "null" : compound(form, value, depthLeft);
      case "record":
      case "array":
      case "map":
        return compound(form, value, depthLeft);
    }
  }

  return function* (value, maxDepth) {
    const first = partOf(root, value, maxDepth);
    let text = typeof first === "string" ? first : "";
    const walks = typeof first === "string" ? [] : [first];
    try {
      while (walks.length > 0) {
        const { done, value: part } = walks.at(-1)!.next();
        if (done) walks.pop();
        else if (typeof part !== "string") walks.push(part);
        else if ((text += part).length >= PIECE_LENGTH) {
          yield text;
          text = "";
        }
      }
    } catch (error) {
      // Each walk that is under way adds its part of the path.
      for (const walk of walks.reverse()) {
        try {
          walk.throw(error);
        } catch {
          // It throws the same error again.
        }
      }
      throw error;
    }
    yield text;
  };
}

/** Gives the first piece of a text, for showing it cut short. */
export function startOf(text: Text): string {
  const [first = ""] = typeof text === "string" ? [text] : text;
  return first;
}

/**
 * Joins pieces in buffers. Node keeps a long string that comes from Latin-1 or UTF-16 outside the heap, so no text can
 * fill that and end the process. Throws a Fault where no string is long enough.
 */
export function wholeText(pieces: Iterable<string>): string {
  const chunks: Buffer[] = [];
  let length = 0;
  for (const piece of pieces) {
    length += piece.length;
    if (length > constants.MAX_STRING_LENGTH) {
      const expected = `a value whose JSON fits a string (${constants.MAX_STRING_LENGTH} characters)`;
      throw new Fault(expected, "one whose JSON is longer", "LIMIT_EXCEEDED");
    }
    chunks.push(Buffer.from(piece));
  }
  const bytes = Buffer.concat(chunks.splice(0));
  return bytes.length === length ? bytes.toString("latin1") : transcode(bytes, "utf8", "utf16le").toString("utf16le");
}
