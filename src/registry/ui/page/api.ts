import type { Level } from "../../../compat/level.js";
import type { Matrix } from "../../../report/page/data.js";
import type { SubjectVersion } from "../../client/answers.js";
import { Cache } from "../../client/cache.js";
import { RegistryClient } from "../../client/client.js";
import { mapFewAtOnce } from "../../client/few-at-once.js";
import { referencedTexts, type Target } from "../../client/resolve.js";
import type { Source, VersionSource } from "../source.js";
import type { Task } from "./panel.js";

/** Few, so that a long history does not crowd out the registry's other clients. */
const REQUESTS_AT_ONCE = 4;
const VERSIONS_KEPT = 1000;

// The API lies where /ui does, whatever a proxy has put before it. The browser adds the credentials.
const { origin, pathname } = window.location;
const client = new RegistryClient({
  url: origin + pathname.replace(/\/ui\/?$/, ""),
  timeoutMillis: 60_000,
  retries: 0,
});

export function subjectNames(): Promise<string[]> {
  return client.subjects();
}

/** Fetches each version once. It is dropped with its view, since a permanent delete frees a version's number. */
export class Versions {
  private readonly cache = new Cache<string, SubjectVersion>(VERSIONS_KEPT);

  /** A soft-deleted version may still be referred to, or linked to. */
  get({ subject, version }: Target): Promise<SubjectVersion> {
    return this.cache.get(`${version} ${subject}`, () => client.version(subject, version, { deleted: true }));
  }

  /** The texts that the targets lead to, each name once. */
  resolve(targets: readonly Target[]): Promise<Source["references"]> {
    return referencedTexts(targets, (target) => this.get(target));
  }
}

export class Subject {
  readonly name: string;
  readonly level: Level;
  /** The live ones, oldest first. There is at least one. */
  readonly versions: readonly number[];
  readonly latest: number;
  readonly fetched = new Versions();
  /** Once it has been worked out. */
  matrix: Matrix | undefined;

  private constructor(name: string, level: Level, versions: readonly number[]) {
    this.name = name;
    this.level = level;
    this.versions = versions;
    this.latest = versions.at(-1)!;
  }

  static async load(name: string): Promise<Subject> {
    const [versions, own, global] = await Promise.all([client.versions(name), client.config(name), client.config()]);
    if (versions.length === 0) throw new Error("The registry has no such subject, or it was deleted.");
    return new Subject(name, own.compatibility ?? global.compatibility ?? "BACKWARD", versions);
  }

  stored(version: number): Promise<SubjectVersion> {
    return this.fetched.get({ subject: this.name, version });
  }

  async source(version: number): Promise<VersionSource> {
    const { schema, references } = await this.stored(version);
    return { version, text: schema, references: await this.fetched.resolve(references) };
  }

  sources(versions: readonly number[], task: Task): Promise<VersionSource[]> {
    const fetchOne = (version: number, index: number): Promise<VersionSource> => {
      task.signal.throwIfAborted();
      task.report(`Fetching version ${index + 1} of ${versions.length}…`);
      return this.source(version);
    };
    return mapFewAtOnce(versions, fetchOne, REQUESTS_AT_ONCE);
  }
}
