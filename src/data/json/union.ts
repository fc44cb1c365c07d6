// Finds the branch of a union in JSON text.
import { type Branch, type Branches, inBranch, type ScalarForm, takesKey, type UnionForm } from "../../values/form.js";
import { LONG_RANGE, parseInteger, suggestion } from "../../values/scalars.js";
import { describe, Fault } from "../../wire/fault.js";
import { CLOSE_OBJECT, OPEN_ARRAY, OPEN_OBJECT, QUOTE, type Scanner } from "./scanner.js";

const LETTER_N = 0x6e;
const BOOLEAN_STARTS = [0x74, 0x66];

/** `depthLeft` is how many more recursive records may be entered. It throws a Fault. */
export type Read = (scanner: Scanner, depthLeft: number) => unknown;

/** Adds advice where a valid long was refused, which happens only when it is beyond a Date's range. */
export function adviseOnDate(fault: Fault, { unfit }: ScalarForm, text: string): void {
  const count = unfit === undefined ? undefined : parseInteger(text);
  if (count === undefined || count < LONG_RANGE.min || count > LONG_RANGE.max) return;
  fault.message += `. The time ${unfit!}`;
  fault.option = "logicalTypes";
}

export class UnionReader {
  private readonly branches: Branches;
  private readonly readers: readonly Read[];
  private readonly isPlain: boolean;
  private readonly expected: string;

  constructor({ branches, expected }: UnionForm, readers: readonly Read[], isPlain: boolean) {
    this.branches = branches;
    this.readers = readers;
    this.isPlain = isPlain;
    const other = branches.all.find(({ form }) => form.kind !== "null");
    const tagged = `a tagged value such as {"${other?.fullName ?? "null"}": …}`;
    this.expected = isPlain ? expected : `${branches.hasNull ? "null or " : ""}${tagged}`;
  }

  private branch(branch: Branch, scanner: Scanner, depthLeft: number): unknown {
    try {
      return branch.wrap(this.readers[branch.index]!(scanner, depthLeft));
    } catch (error) {
      throw inBranch(error, branch);
    }
  }

  read(scanner: Scanner, depthLeft: number): unknown {
    const code = scanner.peek();
    if (code === LETTER_N && this.branches.hasNull && scanner.take("null")) return null;
    if (code === OPEN_OBJECT) {
      const bare = this.isPlain ? this.bareObject(scanner) : undefined;
      return bare ? this.branch(bare, scanner, depthLeft) : this.tagged(scanner, depthLeft);
    }
    if (!this.isPlain) throw scanner.mismatch(this.expected);
    if (this.branches.optional) return this.readers[this.branches.optional.index]!(scanner, depthLeft);
    if (code !== OPEN_ARRAY && !BOOLEAN_STARTS.includes(code)) return this.scalar(scanner, code === QUOTE);
    const branch = this.branches.ofKind(code === OPEN_ARRAY ? "array" : "boolean");
    if (!branch) throw scanner.mismatch(this.expected);
    return this.branch(branch, scanner, depthLeft);
  }

  private scalar(scanner: Scanner, isString: boolean): unknown {
    const start = scanner.pos;
    const text = isString ? scanner.string() : scanner.number();
    const candidates = text === undefined ? [] : isString ? this.branches.strings : this.branches.numbers(text);
    for (const { branch, convert } of candidates) {
      const value = convert(text!);
      if (value !== undefined) return branch.wrap(value);
    }
    const fault = scanner.mismatch(this.expected, start);
    for (const { branch } of isString ? [] : candidates) adviseOnDate(fault, branch.form as ScalarForm, text!);
    throw fault;
  }

  /** Looks ahead, at as few keys as settle it. Undefined means that the object should be a tag. */
  private bareObject(scanner: Scanner): Branch | undefined {
    const { branches } = this;
    const start = scanner.pos;
    const keys: string[] = [];
    let candidates = branches.objects;
    let more = scanner.open(CLOSE_OBJECT);
    for (; more; scanner.skip(), more = scanner.next(CLOSE_OBJECT)) {
      const key = scanner.key();
      keys.push(key);
      candidates = candidates.filter((branch) => takesKey(branch, key));
      if (candidates.length === 0 || (candidates.length === 1 && !branches.isTag(keys))) break;
    }
    const mayBeTag = branches.isTag(keys) || (candidates.length === 0 && keys.length === 1 && keys[0] === "type");
    const found = mayBeTag ? [] : more ? candidates : branches.ofKeys(keys);
    // With one kind of object, its own reader has the best words for what is wrong.
    const branch = found[0] ?? (!mayBeTag && branches.objects.length === 1 ? branches.objects[0] : undefined);
    if (found.length > 1) {
      const names = found.map(({ name }) => name);
      throw new Fault(`the object could be ${names.join(" or ")}; write it as {"${names[0]}": {…}}`, start);
    }
    if (!branch && !mayBeTag) throw this.noBranch(keys, start);
    scanner.pos = start;
    return branch;
  }

  private noBranch(keys: readonly string[], start: number): Fault {
    const { byName, objects } = this.branches;
    const fields = objects.flatMap(({ form }) => (form.kind === "record" ? [...form.indexes.keys()] : []));
    const last = keys.at(-1);
    const advice = last === undefined || fields.includes(last) ? "" : suggestion(last, [...fields, ...byName.keys()]);
    const found = last === undefined ? "an empty object" : `an object with ${keys.map(describe).join(" and ")}`;
    return new Fault(`expected ${this.expected}, got ${found}${advice}`, start);
  }

  /** `{"Put": …}`, or in plain JSON also `{"type": "Put", "value": …}`, as TypeScript has it. */
  private tagged(scanner: Scanner, depthLeft: number): unknown {
    const { byName } = this.branches;
    const start = scanner.pos;
    if (!scanner.open(CLOSE_OBJECT)) throw this.noBranch([], start);
    let name = scanner.key();
    if (this.isPlain && name === "type" && !byName.has(name) && scanner.peek() === QUOTE) {
      name = scanner.string();
      if (!scanner.next(CLOSE_OBJECT) || scanner.key() !== "value") throw this.noBranch(["type"], start);
      // The tag stands where a value does, so it is not shown.
      if (!byName.has(name))
        throw new Fault(
          `expected ${this.expected}, got an object whose type is none of these${suggestion(name, byName.keys())}`,
          start,
        );
    }
    const branch = byName.get(name);
    if (!branch) throw this.noBranch([name], start);
    const value = this.branch(branch, scanner, depthLeft);
    if (scanner.next(CLOSE_OBJECT)) throw this.noBranch([name, scanner.key()], start);
    return value;
  }
}
