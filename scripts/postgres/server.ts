// Runs a throwaway PostgreSQL server on loopback, from Debian's package `postgresql` or from programs on the PATH.
import { type ChildProcess, execFile, execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { freePorts } from "../kafka/broker.js";

const DEBIAN = "/usr/lib/postgresql";

function program(name: string): string {
  const versions = fs.existsSync(DEBIAN) ? fs.readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : [];
  return versions.map((version) => join(DEBIAN, version, "bin", name)).find((path) => fs.existsSync(path)) ?? name;
}

/** PostgreSQL refuses to run as root. */
function account(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string): number => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}

export class Postgres {
  private readonly folder = fs.mkdtempSync(join(tmpdir(), "avrolve-postgres-"));
  private readonly options = { ...account(), cwd: this.folder, env: { ...process.env, LC_ALL: "C" } };
  private readonly password = randomBytes(12).toString("hex");
  private readonly port: number;
  private process: ChildProcess | undefined;

  private constructor(port: number) {
    this.port = port;
  }

  static async start(): Promise<Postgres> {
    const server = new Postgres((await freePorts(1))[0]!);
    try {
      await server.create();
      await server.resume();
      return server;
    } catch (cause) {
      await server.stop();
      throw new Error(`Cannot start PostgreSQL (apt-get install postgresql): ${String(cause)}`, { cause });
    }
  }

  get url(): string {
    return `postgres://avrolve:${this.password}@127.0.0.1:${this.port}/postgres`;
  }

  async resume(): Promise<void> {
    // -F skips fsync, which matters only if the machine itself goes down.
    const args = ["-D", "data", "-h", "127.0.0.1", "-p", String(this.port), "-k", "", "-B", "16MB", "-F"];
    const child = spawn(program("postgres"), args, { ...this.options, stdio: ["ignore", "ignore", "pipe"] });
    this.process = child;
    let log = "";
    await new Promise((resolve, reject) => {
      child.stderr.on("data", (chunk: Buffer) => {
        log = log.slice(-2000) + chunk.toString();
        if (log.includes("ready to accept connections")) resolve(undefined);
      });
      child.on("error", reject).on("exit", () => {
        reject(new Error(log));
      });
    });
  }

  /** Stops at once, without a checkpoint, so that `resume` has to recover as after a crash. */
  async crash(): Promise<void> {
    if (this.process?.kill("SIGQUIT")) await once(this.process, "exit");
  }

  async stop(): Promise<void> {
    await this.crash();
    fs.rmSync(this.folder, { recursive: true, force: true });
  }

  private async create(): Promise<void> {
    const { uid, gid } = this.options;
    fs.writeFileSync(join(this.folder, "password"), this.password);
    if (uid !== undefined) for (const name of ["", "password"]) fs.chownSync(join(this.folder, name), uid, gid!);
    const args = ["-D", "data", "-U", "avrolve", "-A", "md5", "--pwfile=password", "-E", "UTF8", "--no-sync"];
    await promisify(execFile)(program("initdb"), args, this.options);
  }
}
