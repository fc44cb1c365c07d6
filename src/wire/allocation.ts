// Decoders make their objects and arrays here, to avoid V8's pretenuring. V8 watches what each literal and each `new
// Array` makes. If most of the first ones outlive a collection, as when a program keeps its first values, it puts all
// later ones in its old space, and decoding runs at a third of the speed. It does not watch constructors, `slice`, or
// `Array` called without `new`.

/** Makes `init` a constructor of plain objects: they have Object.prototype, as a literal's do. */
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- T spares generated code a cast
export function constructorOf<T, Given extends unknown[] = []>(
  init: (this: Record<string, unknown>, ...given: Given) => void,
): new (...given: Given) => T {
  init.prototype = Object.prototype;
  return init as unknown as new (...given: Given) => T;
}

const DOUBLES = /* @__PURE__ */ Array.from({ length: 1024 }, () => 0.5);

/** Makes an array that V8 stores as doubles from the start, which saves a copy when the first fraction is stored. */
export function doubleArray(length: number): number[] {
  return length <= DOUBLES.length ? DOUBLES.slice(0, length) : Array<number>(length);
}
