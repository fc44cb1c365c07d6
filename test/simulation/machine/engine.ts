// Stands in for src/stream/log/engine.ts. Its transactions are in memory, and a process may die before each.
import { LogError } from "../../../src/stream/errors.js";
import { world } from "./world.js";

interface Range {
  readonly start?: Buffer;
  readonly end?: Buffer;
  readonly exclusiveStart?: boolean;
  readonly limit?: number;
}

const textOf = (key: Buffer) => key.toString("latin1");

class Rows {
  readonly stored: Map<string, Buffer>;
  undo: [string, Buffer | undefined][] = [];

  constructor(stored: Map<string, Buffer>) {
    this.stored = stored;
  }

  get(key: Buffer) {
    return this.stored.get(textOf(key));
  }

  doesExist(key: Buffer) {
    return this.stored.has(textOf(key));
  }

  getKeys({ start, end, exclusiveStart, limit }: Range) {
    const [from, to] = [start ? textOf(start) : "", end ? textOf(end) : "\u0100"];
    const keys = [...this.stored.keys()].filter((key) => (exclusiveStart ? key > from : key >= from) && key < to);
    return keys
      .sort()
      .slice(0, limit)
      .map((key) => Buffer.from(key, "latin1"));
  }

  getRange(range: Range) {
    return this.getKeys(range).map((key) => ({ key, value: this.get(key) }));
  }

  putSync(key: Buffer, value: Uint8Array | undefined) {
    this.undo.push([textOf(key), this.get(key)]);
    this.set(textOf(key), value && Buffer.from(value));
  }

  removeSync(key: Buffer) {
    const existed = this.doesExist(key);
    this.putSync(key, undefined);
    return existed;
  }

  commits() {
    return 0;
  }

  set(key: string, value: Buffer | undefined) {
    if (value) this.stored.set(key, value);
    else this.stored.delete(key);
  }
}

export class Engine {
  private readonly folder: string;
  private readonly rows: Rows;
  private isClosed = false;

  private constructor(folder: string) {
    this.folder = folder;
    this.rows = new Rows(world.disk.get(folder));
  }

  static async open(folder: string, { create }: { create: boolean }) {
    if (!world.disk.has(folder) && !create) throw new LogError("LOG_UNAVAILABLE", `There is no ${folder}.`);
    if (!world.disk.has(folder)) world.disk.set(folder, new Map());
    return new Engine(folder);
  }

  read<T>(look: (rows: Rows) => T) {
    if (this.isClosed) throw new LogError("LOG_CLOSED", `${this.folder} is closed.`);
    return look(this.rows);
  }

  write<T>(change: (rows: Rows) => T) {
    const { current: process, disk } = world;
    if (!process.isDead) process.beforeCommit?.();
    if (process.isDead) throw new Error("The process is dead.");
    if (disk.get(this.folder) !== this.rows.stored) throw new LogError("LOG_UNAVAILABLE", `${this.folder} is gone.`);
    const undo = (this.rows.undo = []);
    try {
      return this.read(change);
    } catch (error) {
      for (const [key, value] of undo.reverse()) this.rows.set(key, value);
      throw error;
    }
  }

  writeInAnyFormat<T>(change: (rows: Rows) => T) {
    return this.write(change);
  }

  upgrade() {}

  async audit() {}

  close() {
    this.isClosed = true;
  }
}
