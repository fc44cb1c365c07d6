// Writes a command's data to standard output, or to a file that appears whole or not at all.
import { existsSync, statSync } from "node:fs";
import { writeWhole } from "../../data/container/whole-file.js";
import { PIECE_LENGTH, type Text } from "../../data/json/pieces.js";
import { visible } from "../../report/terminal.js";
import { ifPresent } from "../../tree/files/disk.js";
import { UsageError } from "../../tree/usage-error.js";
import { Failure } from "../failure.js";
import { ignoringSignals, interruptibly } from "../signals.js";

type Piece = string | Uint8Array;
type Pieces = AsyncIterable<Piece> | Iterable<Piece>;

/** Refuses an output file that is also an input, since writing it would destroy that input. */
export function refuseOverwriting(output: string | undefined, inputs: readonly (string | undefined)[]): void {
  const identityOf = (file: string | undefined): string | undefined => {
    if (file === undefined || file === "-" || !existsSync(file)) return undefined;
    const stats = statSync(file, { bigint: true });
    return stats.isFile() ? `${stats.dev}:${stats.ino}` : undefined;
  };
  const target = identityOf(output);
  if (target === undefined || !inputs.some((file) => identityOf(file) === target)) return;
  throw new UsageError(`${output} is an input too, and would be lost. Name another file with -o.`);
}

export function isContainerName(file: string | undefined): boolean {
  return file?.toLowerCase().endsWith(".avro") ?? false;
}

export function refuseContainerName(command: string, output: string | undefined): void {
  if (!isContainerName(output)) return;
  throw new UsageError(
    `${command} writes JSON, and ${output} is a container's name. For a container, pipe it into \`avrolve encode -o ${output}\`.`,
  );
}

export function isTerminal(output: string | undefined): boolean {
  return (output === undefined || output === "-") && process.stdout.isTTY;
}

/** Yields one line for each item, joined into pieces that are large enough to write efficiently. */
export function* linesOf<T>(items: Iterable<T>, print: (item: T) => Text): Generator<string, void> {
  let text = "";
  for (const item of items) {
    const line = print(item);
    if (typeof line === "string") {
      text += `${line}\n`;
    } else {
      if (text !== "") yield text;
      yield* line;
      text = "\n";
    }
    if (text.length < PIECE_LENGTH) continue;
    yield text;
    text = "";
  }
  if (text !== "") yield text;
}

/** Each piece is written before the next is made. A reader that leaves stops the work; main.ts reports other errors. */
async function writeStandardOutput(pieces: Pieces): Promise<void> {
  const { stdout } = process;
  for await (const piece of pieces) {
    // Data must not steer the terminal. In a JSON string, the escapes stand for the same text.
    const shown = stdout.isTTY && typeof piece === "string" ? piece.split("\n").map(visible).join("\n") : piece;
    if (await new Promise((resolve) => stdout.write(shown, resolve))) return;
  }
}

async function* bytesOf(pieces: Pieces): AsyncGenerator<Uint8Array, void> {
  for await (const piece of pieces) yield typeof piece === "string" ? Buffer.from(piece) : piece;
}

/**
 * A signal fails the write, which leaves the file as it was, and then ends the process as it would have. One that comes
 * too late for that is ignored, so the exit code always says whether the file was written.
 */
export async function writeFile(file: string, write: (signal?: AbortSignal) => Promise<void>): Promise<void> {
  const interruption = (signal: NodeJS.Signals): Error => new Failure(`Stopped by ${signal}. ${file} is as it was.`);
  try {
    // A pipe or a device has no draft, and a write to it may block.
    await (ifPresent(() => statSync(file))?.isFile() === false
      ? write()
      : interruptibly(interruption, (signal) => ignoringSignals(() => write(signal))));
  } catch (error) {
    const failure = error as NodeJS.ErrnoException;
    if (failure.code === "EPIPE") return;
    if (failure.syscall === "write") failure.path ??= file;
    // Otherwise it would be reported as a file that cannot be read.
    if (failure.path === file) failure.syscall = "write";
    throw error;
  }
}

export function writeOutput(output: string | undefined, pieces: Pieces): Promise<void> {
  if (output === undefined || output === "-") return writeStandardOutput(pieces);
  return writeFile(output, (signal) => writeWhole(output, bytesOf(pieces), { signal }));
}
