// Pushes to a store, which may be mirrored or hybrid, and replicas that must serve each exactly or say why not.
import { versionTopic } from "../../../src/stream/store/names.js";
import { createStore } from "../../../src/stream/stores.js";
import { eventually, Fleet, type Report } from "../fleet.js";
import { Cluster } from "../log/cluster.js";
import { world } from "../machine/world.js";
import { contentsAfter, firstDifference, Model } from "../model.js";
import { runMirror } from "../parties/mirror.js";
import { type Pushed, runPush } from "../parties/pusher.js";
import { Replica } from "../parties/replica.js";
import { Item, MAX_MESSAGE_BYTES, STORE } from "../records.js";
import { RealTime } from "./real-time.js";
import { anySkew, slightSkew, someMaxAge } from "./settings.js";

class StoreScenario {
  private readonly fleet = new Fleet();
  private readonly home = new Cluster("home");
  private readonly maxAge = someMaxAge();
  private readonly model = new Model(this.fleet, this.maxAge);
  private readonly partitions = world.random.between(1, 3);
  private readonly jobs = ["X", "Y"].slice(world.random.chance(0.35) ? 0 : 1);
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
    await fleet.calmly(({ connect }) => createStore(connect(home), STORE, settings));
    this.startReplicas();
    const [takesWrites] = await Promise.all([this.write(), fleet.storm(realTime ? 1500 : 700), this.watch()]);
    if (takesWrites) await realTime.writeLast();
    await eventually(() => this.unfinished());

    for (const report of fleet.reports) if (!this.followsFromPushes(report)) this.model.justify(report);
    for (const topic of home.topics.values()) if (/\.v\d$/.test(topic.name)) this.model.countRelays(topic);
    const ending = fleet.reports.length > 0 ? "in a report" : "equal to the model";
    world.count(`${realTime ? "hybrid store" : "store"} ends ${ending}`);
  }

  /** Writers are refused after a failed push, and the first version is passed over once the second is served. */
  private followsFromPushes({ code }: Report) {
    const atHome = this.replicas.filter(({ cluster }) => cluster === this.home);
    if (code === "NOT_HYBRID") return atHome.some(({ rejected }) => rejected.size > 0);
    return code === "PUSH_SUPERSEDED" && atHome.some(({ everServed }) => everServed.has(2));
  }

  private startReplicas() {
    const { fleet, home, replicas, realTime } = this;
    const { random } = world;
    // A replica at home may lead, and a leader is a writer.
    const skew = realTime ? slightSkew : anySkew;
    for (const name of ["replicaA", "replicaB"].slice(random.chance(0.8) ? 0 : 1)) {
      replicas.push(new Replica(fleet, name, home, realTime?.sources ?? []).start(skew()));
    }
    if (random.chance(0.15)) replicas[0].start(skew());
    if (random.chance(realTime ? 0.7 : 0.4)) return;
    const remote = new Cluster("remote");
    runMirror(fleet, "store", home, remote, STORE);
    replicas.push(new Replica(fleet, "replicaR", remote, []).start(anySkew()));
  }

  private async write() {
    const { fleet, home, realTime } = this;
    let writing: Promise<void> | undefined;
    for (const job of this.jobs) {
      const isComplete = await runPush(fleet, home, job, slightSkew(), (pushed) => {
        this.pushes.set(pushed.storeVersion, pushed);
        realTime?.notePushEnding(pushed.storeVersion);
      });
      if (!isComplete || !realTime || writing) continue;
      writing = realTime.write();
      await world.sleep(world.random.below(800));
    }
    await writing;
    return writing !== undefined;
  }

  private async watch() {
    while (!this.fleet.weather.isCalm) {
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
      const due = this.jobs.map((_, index) => index + 1).findLast((version) => !replica.rejected.has(version)) ?? 0;
      const { storeVersion, problem } = await this.audit(replica, true);
      // The end of the replay may be among what was lost.
      const hasTold = [...replica.faulted].some((place) => place.startsWith(`v${due}/`));
      if (storeVersion < due && !hasTold && !this.wasPassedOver(replica, due))
        return `${replica.name} neither serves v${due} nor reports it.`;
      if (problem) return problem;
    }
    return undefined;
  }

  /** The replica has reported the next version, and cannot fall back on one whose replay the leaders never ended. */
  private wasPassedOver(replica: Replica, version: number) {
    const isServedAtHome = this.replicas.some((each) => each.cluster === this.home && each.everServed.has(version));
    return this.realTime && replica.cluster !== this.home && replica.rejected.has(version + 1) && !isServedAtHome;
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
    // Leaders stop relaying into a version once their log serves a newer one, even if a mirror's copy of that failed.
    const isLeftBehind = replica.cluster !== this.home && replica.rejected.has(storeVersion + 1);
    const difference = this.realTime
      ? this.realTime.difference(pushed, contents, isFinal && !isLeftBehind, isExcused)
      : firstDifference(contents, contentsAfter(pushed.writes));
    return { storeVersion, problem: difference && `${replica.name} serves v${storeVersion}, but ${difference}.` };
  }
}

export const storeScenario = () => new StoreScenario(false).run();
export const hybridScenario = () => new StoreScenario(true).run();
