import type { SchemaContent } from "../../client/answers.js";
import { Cache } from "../../client/cache.js";
import { mapConcurrently } from "../../client/concurrency.js";
import type { Overview, VersionSummary } from "../../core/queries/overview.js";
import type { VersionSource } from "../source.js";
import type { Api } from "./api.js";
import type { Task } from "./panel.js";

/** This is small, so that a long history does not crowd out the registry's other clients. */
const REQUESTS_AT_ONCE = 4;
const SCHEMAS_CACHED = 1000;

/** A subject as it was when its view was opened. */
export class Subject {
  readonly api: Api;
  readonly overview: Overview;
  readonly name: string;
  /** The live versions, oldest first. If all versions are soft-deleted, it lists those. */
  readonly versions: readonly number[];
  private readonly summaries: ReadonlyMap<number, VersionSummary>;
  private readonly schemas = new Cache<number, SchemaContent & { readonly resolved: string }>(SCHEMAS_CACHED);

  constructor(api: Api, overview: Overview) {
    this.api = api;
    this.overview = overview;
    this.name = overview.subject;
    const live = overview.versions.filter(({ deleted }) => !deleted);
    this.versions = (live.length > 0 ? live : overview.versions).map(({ version }) => version);
    this.summaries = new Map(overview.versions.map((summary) => [summary.version, summary]));
  }

  summary(version: number): VersionSummary | undefined {
    return this.summaries.get(version);
  }

  async source(version: number): Promise<VersionSource & SchemaContent> {
    const { id } = this.summary(version)!;
    const content = await this.schemas.get(id, async () => {
      const stored = await this.api.schema(this.name, id);
      const whole = stored.references.length > 0 ? await this.api.schema(this.name, id, "resolved") : stored;
      return { ...stored, resolved: whole.schema };
    });
    return { ...content, version };
  }

  sources(versions: readonly number[], task: Task): Promise<VersionSource[]> {
    const fetchOne = (version: number, index: number): Promise<VersionSource> => {
      task.signal.throwIfAborted();
      task.report(`Fetching version ${index + 1} of ${versions.length}…`);
      return this.source(version);
    };
    return mapConcurrently(versions, fetchOne, REQUESTS_AT_ONCE);
  }
}

/** The versions that a subject's tabs show: one alone, or a pair. */
export interface Choice {
  readonly version: number;
  readonly from: number;
  readonly to: number;
}

/** What each tab of a subject is given. */
export interface Tab {
  readonly subject: Subject;
  readonly choice: Choice;
  /** Puts other versions into the address, and into the other tabs' links. */
  readonly choose: (versions: Partial<Choice>) => void;
  /** It is aborted when the user leaves the tab. */
  readonly leaving: AbortSignal;
}
