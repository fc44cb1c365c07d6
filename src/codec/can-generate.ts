let answer: boolean | undefined;

/** Tries `new Function` only once, since a page's content security policy reports every attempt that it refuses. */
export function canGenerateCode(): boolean {
  if (answer === undefined) {
    try {
      // eslint-disable-next-line @typescript-eslint/no-implied-eval -- a constant, to learn whether it is allowed
      answer = (new Function("return true") as () => unknown)() === true;
    } catch {
      answer = false;
    }
  }
  return answer;
}
