// Runs one Apache Kafka broker in KRaft mode, on loopback. It needs Java 17 and Maven, and the project's root as cwd.
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

export interface BrokerOptions {
  /** The default is a free port. */
  readonly port?: number;
  /** More listeners, by name, each with its security protocol. */
  readonly listeners?: Readonly<Record<string, string>>;
  /** More lines for server.properties. */
  readonly settings?: Readonly<Record<string, string | number>>;
  /** More arguments for `kafka-storage format`. */
  readonly format?: readonly string[];
  /** Java source files of plugins that the settings name. */
  readonly plugins?: readonly string[];
  /** The first broker of a cluster to join, and this one's number, from 2. */
  readonly joins?: { readonly first: Broker; readonly nodeId: number };
}

const POM = "scripts/kafka/pom.xml";
const JVM = ["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"];
const run = promisify(execFile);

export async function classPath(): Promise<string> {
  const jars = resolve(`.scratch/kafka-${createHash("sha256").update(fs.readFileSync(POM)).digest("hex").slice(0, 8)}`);
  if (!fs.existsSync(jars)) {
    const draft = `${jars}.${process.pid}`;
    await run("mvn", ["-B", "-q", "-f", POM, "dependency:copy-dependencies", `-DoutputDirectory=${draft}`]).catch(
      (cause: unknown) => {
        const { stdout = "" } = cause as { stdout?: string };
        throw new Error(`Cannot fetch Kafka, which needs Maven and Java 17.\n${stdout}`, { cause });
      },
    );
    if (fs.existsSync(jars)) fs.rmSync(draft, { recursive: true });
    else fs.renameSync(draft, jars);
  }
  return join(jars, "*");
}

/** Gives ports that were just opened and closed, so nothing listens on them. */
export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

/** Whether any thread of a process has neither stopped nor ended. Without /proc, ps speaks for all of them. */
async function isRunning(pid: number): Promise<boolean> {
  const threads = `/proc/${pid}/task`;
  if (!fs.existsSync("/proc/self/task"))
    return !(await run("ps", ["-o", "stat=", "-p", String(pid)])).stdout.includes("T");
  return fs.readdirSync(threads).some((thread) => {
    try {
      return !/^State:\s+[TZX]/m.test(fs.readFileSync(join(threads, thread, "status"), "utf8"));
    } catch {
      // The thread has ended since it was listed.
      return false;
    }
  });
}

export class Broker {
  /** `host:port` of each listener. The plain one is PLAINTEXT. */
  readonly addresses: Record<string, string> = {};
  private readonly folder = fs.mkdtempSync(join(tmpdir(), "avrolve-kafka-"));
  private readonly config = join(this.folder, "server.properties");
  private clusterId = randomBytes(16).toString("base64url");
  private java: string[] = [];
  private process: ChildProcess | undefined;

  static async start(options: BrokerOptions = {}): Promise<Broker> {
    const broker = new Broker();
    try {
      await broker.format(options);
      await broker.restart();
    } catch (error) {
      await broker.stop();
      throw error;
    }
    return broker;
  }

  /** Gives the location that `openLog` and `--log` take. */
  get location(): string {
    return `kafka://${this.addresses["PLAINTEXT"]!}`;
  }

  /** Runs `kafka-consumer-groups` on it, and gives the output. */
  async groupTool(...args: string[]): Promise<string> {
    const tool = "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand";
    return (await run("java", [...this.java, tool, "--bootstrap-server", this.addresses["PLAINTEXT"]!, ...args]))
      .stdout;
  }

  /** Starts it on the same ports and data, killing it first if it runs. */
  async restart(): Promise<void> {
    await this.kill();
    const file = join(this.folder, "broker.log");
    const output = fs.openSync(file, "w");
    const child = spawn("java", [...this.java, "kafka.Kafka", this.config], { stdio: ["ignore", output, output] });
    fs.closeSync(output);
    this.process = child;
    const orphaned = (): boolean => child.kill("SIGKILL");
    process.once("exit", orphaned);
    child.once("exit", () => process.off("exit", orphaned));
    const deadline = Date.now() + 100_000;
    while (!fs.readFileSync(file, "utf8").includes("Kafka Server started")) {
      if (child.exitCode !== null || Date.now() > deadline) {
        throw new Error(`Kafka did not start:\n${fs.readFileSync(file, "utf8").slice(-4000)}`);
      }
      await sleep(100);
    }
  }

  /** Kills the broker as `kill -9` does, and keeps its data. */
  async kill(): Promise<void> {
    if (this.process?.kill("SIGKILL")) await once(this.process, "exit");
  }

  /** Leaves its connections open and silent, as a cut cable does. */
  async freeze(frozen: boolean): Promise<void> {
    if (!this.process?.kill(frozen ? "SIGSTOP" : "SIGCONT")) return;
    // A signal takes effect some time after it is sent, and a thread that still runs may answer a request.
    while (frozen && (await isRunning(this.process.pid!))) await sleep(5);
  }

  /** Ends it, and deletes its data. */
  async stop(): Promise<void> {
    await this.kill();
    fs.rmSync(this.folder, { recursive: true, force: true });
  }

  private async format({ port, listeners, settings, format = [], plugins, joins }: BrokerOptions): Promise<void> {
    const [jars, classes] = [await classPath(), join(this.folder, "classes")];
    if (plugins) await run("javac", ["-proc:none", "-cp", jars, "-d", classes, ...plugins]);
    this.java = [...JVM, "-cp", [jars, classes].join(delimiter)];
    this.clusterId = joins?.first.clusterId ?? this.clusterId;
    const protocols = Object.entries({ PLAINTEXT: "PLAINTEXT", CONTROLLER: "PLAINTEXT", ...listeners });
    const ports = await freePorts(protocols.length);
    if (port !== undefined) ports[0] = port;
    for (const [index, [name]] of protocols.entries()) this.addresses[name] = `127.0.0.1:${ports[index]!}`;
    const config = {
      "process.roles": joins ? "broker" : "broker,controller",
      "node.id": joins?.nodeId ?? 1,
      "controller.quorum.voters": `1@${(joins?.first ?? this).addresses["CONTROLLER"]!}`,
      "controller.listener.names": "CONTROLLER",
      listeners: protocols
        .filter(([name]) => !joins || name !== "CONTROLLER")
        .map(([name]) => `${name}://${this.addresses[name]!}`)
        .join(),
      "listener.security.protocol.map": protocols.map((pair) => pair.join(":")).join(),
      "log.dirs": join(this.folder, "data").replaceAll("\\", "/"),
      "offsets.topic.replication.factor": 1,
      "offsets.topic.num.partitions": 1,
      "transaction.state.log.replication.factor": 1,
      "transaction.state.log.min.isr": 1,
      "transaction.state.log.num.partitions": 1,
      "group.initial.rebalance.delay.ms": 0,
      "log.cleaner.dedupe.buffer.size": 2 ** 22,
      ...settings,
    };
    fs.writeFileSync(
      this.config,
      Object.entries(config)
        .map((pair) => `${pair.join("=")}\n`)
        .join(""),
    );
    const cluster = `--cluster-id=${this.clusterId}`;
    await run("java", [...this.java, "kafka.tools.StorageTool", "format", cluster, "-c", this.config, ...format]);
  }
}
