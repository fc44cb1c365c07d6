const PIECE = /(\s+)|'([^']*)'?|"((?:\\.|[^"])*)"?|\\(.?)|([^\s'"\\]+)/gs;

/** A shell's words, without their quotes and with nothing expanded. After a last space comes an empty word. */
export function splitLine(line: string): string[] {
  const words = [""];
  for (const [, space, single, double, escaped, plain] of line.trimStart().matchAll(PIECE)) {
    if (space) words.push("");
    else words.push(words.pop()! + (single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped ?? plain!));
  }
  return words;
}
