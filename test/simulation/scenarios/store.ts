// Pushes to a store that may be mirrored or hybrid. Its replicas must serve each push exactly, or report why not.
import { versionTopic } from "../../../src/stream/store/names.js";
import { createStore, rollbackStore } from "../../../src/stream/stores.js";
import { metaOf } from "../../stream/meta.js";
import { requireCause } from "../causes.js";
import { eventually, Fleet, type Report } from "../fleet.js";
import { Cluster } from "../log/cluster.js";
import { DAMAGED } from "../log/faulty-wire.js";
import { world } from "../machine/world.js";
import { contentsAfter, firstDifference, Model } from "../model.js";
import { runMirror } from "../parties/mirror.js";
import { type Pushed, runPush } from "../parties/pusher.js";
import { Replica } from "../parties/replica.js";
import { Item, MAX_MESSAGE_BYTES, STORE } from "../records.js";
import { RealTime } from "./real-time.js";
import { anySkew, MINUTE, slightSkew, someMaxAge, writerSkew } from "./settings.js";

class StoreScenario {
  private readonly fleet = new Fleet();
  private readonly home = new Cluster("home");
  private readonly maxAge = someMaxAge();
  private readonly model = new Model(this.fleet, this.maxAge);
  private readonly partitions = world.random.between(1, 3);
  private readonly jobs = ["X", "Y"].slice(world.random.chance(0.5) ? 0 : 1);
  /** The versions that an operator asks for, in turn, once the second push has been served. */
  private readonly rollbacks = [1, 2, 1].slice(0, this.jobs.length > 1 ? world.random.pick([0, 0, 1, 1, 2, 3]) : 0);
  private rolledBack: readonly number[] = [];
  private readonly replicas: Replica[] = [];
  private readonly pushes = new Map<number, Pushed>();
  private readonly realTime: RealTime | undefined;

  constructor(isHybrid: boolean) {
    if (isHybrid) this.realTime = new RealTime(this.fleet, this.model, this.home, this.partitions);
  }

  async run() {
    const { fleet, home, maxAge, realTime } = this;
    const settings = {
      schema: Item.schema,
      partitions: this.partitions,
      maxMessageBytes: MAX_MESSAGE_BYTES,
      producerMaxAgeMillis: maxAge === undefined ? null : maxAge,
      hybrid: realTime?.settings ?? null,
    };
    await fleet.withoutFaults(({ connect }) => createStore(connect(home), STORE, settings));
    this.startReplicas();
    const storm = fleet.storm((realTime ? 1500 : 700) + 700 * this.rollbacks.length);
    const [takesWrites] = await Promise.all([this.write(), storm, this.watch()]);
    if (takesWrites) await realTime.writeLast();
    await eventually(() => this.unfinished());

    for (const report of fleet.reports) if (!this.followsFromPushes(report)) requireCause(fleet, this.model, report);
    for (const topic of home.topics.values()) if (/\.v\d$/.test(topic.name)) this.model.countRelays(topic);
    const ending = fleet.reports.length > 0 ? "in a report" : "equal to the model";
    world.count(`${realTime ? "hybrid store" : "store"} ends ${ending}`);
  }

  /** Says whether a report is explained by what pushers and operators did, with no message lost. */
  private followsFromPushes({ party, code, message }: Report) {
    const { fleet, realTime } = this;
    if (code === "CLOCK_SKEW") return fleet.lead("pusher", party) > realTime.settings.rewindMillis;
    if (code === "WRITES_TOO_OLD") return this.hasWriteBeforeReplay(message);
    if (message.includes("Check both clocks")) return fleet.lead("pusher", "replica") > 10 * MINUTE;
    const atHome = this.replicas.filter(({ cluster }) => cluster === this.home);
    if (code === "PUSH_ROLLED_BACK") return world.counts.rollback > 0;
    if (code === "NOT_HYBRID") return atHome.some(({ rejected }) => rejected.size > 0);
    return code === "PUSH_SUPERSEDED" && atHome.some(({ everServed }) => everServed.has(2));
  }

  /**
   * Says whether a write was sent between the two times in the message: the flush's first write and the replay's start.
   */
  private hasWriteBeforeReplay(message: string) {
    const { fleet, model } = this;
    const [since, first] = message.match(/\d{4}-\S+Z/g).map((time) => new Date(time).getTime());
    return fleet.arrivals.some(({ message: { value } }) => {
      const sent = DAMAGED.get(value) ?? value;
      return model.writes.has(sent) && model.open(sent).sentAt >= first && model.open(sent).sentAt < since;
    });
  }

  private startReplicas() {
    const { fleet, home, replicas, realTime } = this;
    const { random } = world;
    for (const name of ["replicaA", "replicaB"].slice(random.chance(0.8) ? 0 : 1)) {
      replicas.push(new Replica(fleet, name, home, realTime?.sources ?? []).start(writerSkew()));
    }
    if (random.chance(0.15)) replicas[0].start(writerSkew());
    if (random.chance(realTime ? 0.7 : 0.4)) return;
    const remote = new Cluster("remote");
    runMirror(fleet, "store", home, remote, STORE);
    replicas.push(new Replica(fleet, "replicaR", remote, []).start(anySkew()));
  }

  private async write() {
    const { fleet, home, realTime } = this;
    let writing: Promise<void> | undefined;
    for (const job of this.jobs) {
      const skew = world.random.chance(0.3) ? writerSkew() : slightSkew();
      const isComplete = await runPush(fleet, home, job, skew, (pushed) => {
        this.pushes.set(pushed.storeVersion, pushed);
        realTime?.notePushEnding(pushed.storeVersion);
      });
      if (!isComplete || !realTime || writing) continue;
      writing = realTime.write();
      await world.sleep(world.random.below(800));
    }
    await Promise.all([writing, this.rollBack()]);
    return writing !== undefined;
  }

  private async rollBack() {
    const { fleet, home, replicas } = this;
    const isSettled = () => replicas.some(({ everServed, rejected }) => everServed.has(2) || rejected.has(2));
    for (let tries = 0; tries < 30 && this.rollbacks.length > 0 && !isSettled(); tries++) await world.sleep(100);
    for (const to of this.rollbacks) {
      await world.sleep(world.random.below(600));
      await fleet.supervise("operator", async ({ connect }) => {
        try {
          const { from } = await rollbackStore(connect(home), STORE, { to });
          if (from !== to) world.count("rollback", `to v${to}`);
        } catch (error) {
          // The version was never ready, or has failed.
          if (error.code !== "NO_SUCH_VERSION" && !/is FAILED/.test(error.message)) throw error;
        }
        this.rolledBack = (await metaOf(connect(home), STORE)).rollback?.rolledBackVersions ?? [];
      });
    }
  }

  private async watch() {
    while (!this.fleet.faults.isDisabled) {
      await world.sleep(300);
      for (const replica of this.replicas) {
        const { problem } = await this.audit(replica, false);
        if (problem) throw new Error(problem);
      }
    }
  }

  private async unfinished() {
    const hasMirrorStopped = this.fleet.reports.some(({ party }) => party === "mirror");
    for (const replica of this.replicas.filter(({ cluster }) => cluster === this.home || !hasMirrorStopped)) {
      const wanted = this.jobs.map((_, index) => index + 1).filter((version) => !this.rolledBack.includes(version));
      const due = wanted.findLast((version) => !replica.rejected.has(version));
      const { storeVersion, problem } = await this.audit(replica, true);
      // The end of the replay may be among what was lost.
      const hasReportedFault = [...replica.faulted].some((place) => place.startsWith(`v${due}/`));
      if (due && storeVersion !== due && !hasReportedFault)
        return `${replica.name} neither serves v${due} nor reports it.`;
      if (problem) return problem;
    }
    return undefined;
  }

  private async audit(replica: Replica, isFinal: boolean) {
    const served = await replica.served();
    if (!served) return { storeVersion: 0 };
    const { storeVersion, contents } = served;
    const pushed = this.pushes.get(storeVersion);
    const topic = replica.cluster.topics.get(versionTopic(STORE, storeVersion));
    for (const { partition, position, producers } of topic && !world.counts["producer expired"] ? served.states : []) {
      if (producers.length < this.model.producersBefore(topic, partition, position)) world.count("producer expired");
    }
    const isExcused = (partition: number) => replica.faulted.has(`v${storeVersion}/${partition}`);
    const difference = this.realTime
      ? this.realTime.difference(pushed, contents, isFinal, isExcused)
      : firstDifference(contents, contentsAfter(pushed.writes));
    return { storeVersion, problem: difference && `${replica.name} serves v${storeVersion}, but ${difference}.` };
  }
}

export const storeScenario = () => new StoreScenario(false).run();
export const hybridScenario = () => new StoreScenario(true).run();
