import type { MessageBatch } from "../messages/read.js";

interface Line {
  readonly number: number;
  /** How many bytes the line holds. */
  size: number;
  /** The offset in the input at which its bytes end. */
  end: number;
}

/**
 * Lines of hex or base64 are joined, so a cut message would run on into the next line unnoticed. Wrapping leaves no
 * line shorter than its neighbour but at a message's end, so a message that passes such a line's end is suspect.
 */
export class ShortLines {
  private readonly name: string;
  private readonly warn: (message: string) => void;
  private short: Line[] = [];
  private previous: Line | undefined;
  private current: Line | undefined;
  private isDone = false;

  constructor(name: string, warn: (message: string) => void) {
    this.warn = warn;
    this.name = name;
  }

  /** Takes note of more bytes of a line. */
  readonly add = (number: number, size: number): void => {
    if (this.isDone) return;
    if (this.current?.number !== number) {
      if (this.previous && this.current!.size < this.previous.size) this.mark(this.current!);
      this.previous = this.current;
      this.current = { number, size: 0, end: this.previous?.end ?? 0 };
    }
    this.current.size += size;
    this.current.end += size;
    if (this.previous && this.previous.size < this.current.size) this.mark(this.previous);
  };

  private mark(line: Line): void {
    if (this.short.at(-1) !== line) this.short.push(line);
  }

  stop(): void {
    this.isDone = true;
    this.short = [];
  }

  /** Passes the batches on, with one warning before the first suspect message. */
  async *watch(batches: AsyncIterable<MessageBatch>): AsyncGenerator<MessageBatch, void> {
    for await (const batch of batches) {
      const { offset, end, ends, fault, index } = batch;
      const reached = offset + (fault ? Number(fault.found) + 1 : end);
      const bounds = new Set([0, ...ends]);
      const passed = this.short.find(
        (line) => line.end > offset && line.end < reached && !bounds.has(line.end - offset),
      );
      this.short = this.short.filter((line) => line.end > reached);
      if (passed) {
        const message = index + 1 + ends.filter((one) => offset + one < passed.end).length;
        this.warn(
          `warning: message ${message} of ${this.name} runs on past the end of line ${passed.number}. If each line is a message, that one is cut short or has another schema, and the output is wrong from there on.`,
        );
        this.stop();
      }
      yield batch;
    }
  }
}
