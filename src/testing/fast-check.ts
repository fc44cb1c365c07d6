import { createRequire } from "node:module";
import type * as FastCheck from "fast-check";
import { requireOptional } from "../optional.js";

/** Loads fast-check on first use, since a failed static import could not say what to install. */
export function fastCheck(): typeof FastCheck {
  const load = (): typeof FastCheck => createRequire(import.meta.url)("fast-check") as typeof FastCheck;
  return requireOptional("fast-check", "Drawing test data", load);
}

/** Makes an arbitrary that shrinks without context, so that it can also shrink a value that was not drawn from it. */
export function customArbitrary<T>(
  draw: (random: FastCheck.Random) => T,
  isOwn: (value: unknown) => boolean = () => false,
  simpler: (value: T) => IterableIterator<T> = () => [].values(),
): FastCheck.Arbitrary<T> {
  const { Arbitrary, Value, stream } = fastCheck();
  class Custom extends Arbitrary<T> {
    generate(random: FastCheck.Random): FastCheck.Value<T> {
      return new Value(draw(random), undefined);
    }

    canShrinkWithoutContext(value: unknown): value is T {
      return isOwn(value);
    }

    shrink(value: T): FastCheck.Stream<FastCheck.Value<T>> {
      return stream(simpler(value)).map((one) => new Value(one, undefined));
    }
  }
  return new Custom();
}
