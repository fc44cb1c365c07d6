import { describe, expect, test } from "@jest/globals";
import { decide, rolesOf } from "../../../src/stream/replica/decide.js";
import { atStage, stageOf } from "../../../src/stream/replica/stage.js";

const HYBRID = { leaderLogId: "home", sourceLogIds: ["home"] };

function version(storeVersion, status, more = {}) {
  const blank = { hybrid: null, rolledBack: false, reports: [], faults: [], failure: null };
  return { storeVersion, pushId: `p${storeVersion}`, status, ...blank, ...more };
}

/** `served` is the number that the folder serves. The store serves its newest ready version that is not rolled back. */
function situation(versions, { served, rejected = [], suspended = [], ...more } = {}) {
  const servingVersion = versions.findLast((each) => each.status === "READY" && !each.rolledBack)?.storeVersion ?? null;
  return {
    follow: true,
    isGrouped: false,
    replicaId: "me",
    logId: "home",
    sourceIds: new Set(["home"]),
    store: { versions, servingVersion, retainedVersionCount: 2 },
    served: served && { storeVersion: served, pushId: `p${served}` },
    rejected: new Set(rejected.map((number) => `p${number}`)),
    suspended: new Set(suspended.map((number) => `p${number}`)),
    ...more,
  };
}

/** A stage for each partition. A trailing + has all of a push so far, and a ! has a fault. */
function partitions(stages = "") {
  return stages
    .split(" ")
    .filter(Boolean)
    .map((word) => ({ stage: /\w+/.exec(word)[0], isAtEnd: word.includes("+"), hasFault: word.includes("!") }));
}

/** The decision as text, given what is seen of each open version, by its number. */
function decision(now, seen) {
  const views = Array.from(rolesOf(now), ([version, role]) => {
    const { own, group, ...more } = seen[version.storeVersion];
    const all = partitions(own).map((_, at) => at);
    const usual = { hasTopic: true, share: all, hasLoadedShare: false, nominated: [], led: [], backlog: "none" };
    return {
      version,
      role,
      ...usual,
      lacksLaterWrites: false,
      ...more,
      own: partitions(own),
      group: partitions(group),
    };
  });
  const { steps, jobs, isCaughtUp } = decide(now, views);
  const actions = [...steps, ...jobs]
    .filter(({ partitions }) => partitions?.length !== 0)
    .map(({ type, version, partitions, partition, logId }) =>
      [type, `v${version.storeVersion}`, logId, partitions ?? partition].filter((part) => part !== undefined).join(" "),
    );
  return [...actions, ...(isCaughtUp ? ["caught up"] : [])].join("; ");
}

test.each([
  ["loading", undefined],
  ["loading", { phase: "LOADING", replaying: false, endOfPushOffset: null }],
  ["settling", { phase: "LOADING", replaying: false, endOfPushOffset: 0n }],
  ["replaying", { ...atStage("replaying"), endOfPushOffset: 9n }],
  ["ready", { ...atStage("ready"), endOfPushOffset: 9n }],
  ["failed", { ...atStage("failed"), endOfPushOffset: null }],
  ["failed", { phase: "FAILED", replaying: true, endOfPushOffset: 9n }],
])("a partition is %s, case %#", (stage, state) => {
  expect(stageOf(state)).toBe(stage);
});

describe("the versions to have open", () => {
  const [ready, hybrid] = [(number, more) => version(number, "READY", more), { hybrid: HYBRID }];
  test.each([
    ["an empty store", [], {}, ""],
    ["only the newest complete push", [ready(1), version(2, "PUSHED")], {}, "next v2"],
    [
      "and then those under way",
      [ready(1), version(2, "PUSHING"), version(3, "PUSHING")],
      {},
      "next v1, next v3, next v2",
    ],
    ["a hybrid one alone, to lead it", [ready(1), version(2, "PUSHED", hybrid)], {}, "next v2"],
    [
      "but after the ready one, where another must lead it",
      [ready(1), version(2, "PUSHED", hybrid)],
      { sourceIds: new Set() },
      "next v1, next v2",
    ],
    ["an older one where the newest is rejected", [ready(1), ready(2)], { rejected: [2] }, "next v1"],
    ["none that failed or is retired", [version(1, "RETIRED"), version(2, "FAILED")], {}, ""],
    ["none older than the served one", [ready(1), ready(2)], { served: 2 }, "served v2"],
    ["the older one after a rollback", [ready(1), ready(2, { rolledBack: true })], { served: 2 }, "next v1, served v2"],
    ["never one that is rolled back", [ready(1), ready(2, { rolledBack: true })], { served: 1 }, "served v1"],
    ["a retained hybrid one, to lead it", [ready(1, hybrid), ready(2, hybrid)], { served: 2 }, "served v2, standby v1"],
    ["unless it may not lead", [ready(1, hybrid), ready(2, hybrid)], { served: 2, sourceIds: new Set() }, "served v2"],
    ["or the log is a copy", [ready(1, hybrid), ready(2, hybrid)], { served: 2, logId: "copy" }, "served v2"],
    ["or it is suspended", [ready(1, hybrid), ready(2, hybrid)], { served: 2, suspended: [1] }, "served v2"],
  ])("%s", (_, versions, more, expected) => {
    const roles = Array.from(rolesOf(situation(versions, more)), ([each, role]) => `${role} v${each.storeVersion}`);
    expect(roles.join(", ")).toBe(expected);
  });
});

describe("a push", () => {
  const reports = [0, 1].map((partition) => ({ replicaId: "me", partition }));
  test.each([
    ["waits for its topic", "PUSHING", { own: "loading loading", hasTopic: false }, "caught up"],
    ["is loaded while it is under way", "PUSHING", { own: "loading+ loading" }, "load v1 1"],
    ["and then waited for", "PUSHING", { own: "loading+ loading+" }, "caught up"],
    ["is settled by the same job", "PUSHED", { own: "ready settling" }, "load v1 1"],
    ["is reported before it is served", "PUSHED", { own: "ready ready" }, "report v1 0,1"],
    ["only once", ["PUSHED", { reports }], { own: "ready ready" }, ""],
    ["is served once the store says so", "READY", { own: "ready ready" }, "serve v1"],
    ["is given up at its first failure", "PUSHED", { own: "loading failed" }, "report v1 1; reject v1 1"],
    ["even where others serve it", "READY", { own: "ready failed" }, "report v1 1; reject v1 1"],
  ])("%s", (_, status, seen, expected) => {
    expect(decision(situation([version(1, ...[status].flat())]), { 1: seen })).toBe(expected);
  });

  test("is loaded one at a time, the complete one first", () => {
    const now = situation([version(1, "PUSHED"), version(2, "PUSHING")]);
    expect(decision(now, { 1: { own: "loading" }, 2: { own: "loading" } })).toBe("load v1 0");
  });

  test.each([
    [false, "load v1 1"],
    [true, "caught up"],
  ])("that is served in part is filled in only without a group: %s", (isGrouped, expected) => {
    const now = situation([version(1, "READY")], { served: 1, isGrouped });
    expect(decision(now, { 1: { own: "ready loading" } })).toBe(expected);
  });
});

describe("a member of a group", () => {
  test.each([
    ["waits to be dealt a share", { own: "loading loading", share: undefined }, "joinLoaders v1"],
    ["loads its share alone", { own: "loading loading", share: [1] }, "joinLoaders v1; load v1 1"],
    [
      "waits for the rest",
      { own: "loading ready", group: "loading ready", share: [1], hasLoadedShare: true },
      "tellGroup v1 1; wait v1 0; joinLoaders v1",
    ],
    [
      "serves once the group has all",
      { own: "loading ready", group: "ready ready", share: [1], hasLoadedShare: true },
      "tellGroup v1 1; serve v1",
    ],
    [
      "stays in the group until it has told its verdicts",
      { own: "loading ready", group: "ready loading", share: [1], hasLoadedShare: true },
      "tellGroup v1 1; serve v1; joinLoaders v1",
    ],
    [
      "and a failure too",
      { own: "loading failed", group: "loading loading", share: [1] },
      "report v1 1; tellGroup v1 1; reject v1 1; joinLoaders v1",
    ],
    [
      "does not join only to tell them",
      { own: "ready ready", group: "loading loading", share: undefined },
      "tellGroup v1 0,1; serve v1",
    ],
    [
      "does not serve with nothing of its own",
      { own: "loading loading", group: "ready ready", share: [] },
      "joinLoaders v1",
    ],
    [
      "rejects what another found unsound",
      { own: "loading loading", group: "failed loading", share: [] },
      "reject v1 0",
    ],
  ])("%s", (_, seen, expected) => {
    expect(decision(situation([version(1, "READY")], { isGrouped: true }), { 1: seen })).toBe(expected);
  });
});

describe("a served hybrid version", () => {
  const following = "follow v1 0,1; joinLeaders v1";
  test.each([
    ["is followed, and its leaders joined", {}, {}, `${following}; caught up`],
    ["is only followed without its sources", { sourceIds: new Set(["east"]) }, {}, "follow v1 0,1; caught up"],
    ["is claimed before it is relayed", {}, { nominated: [1] }, `${following}; claim v1 1; caught up`],
    [
      "is relayed where the term is held",
      {},
      { nominated: [0, 1], led: [1] },
      `${following}; claim v1 0; watch v1 1; relay v1 home 1; caught up`,
    ],
    ["is resigned where the share has moved", {}, { led: [0] }, `resign v1 0; ${following}; caught up`],
    ["has its faults reported", {}, { own: "ready ready!" }, `reportFaults v1 1; ${following}; caught up`],
    ["needs no leader from a single run that lacks nothing", { follow: false }, {}, "follow v1 0,1; caught up"],
    ["nor for what is relayed already", { follow: false }, { backlog: "version topic" }, "follow v1 0,1"],
    ["but does for writes that wait", { follow: false }, { backlog: "sources" }, following],
  ])("%s", (_, settings, seen, expected) => {
    const now = situation([version(1, "READY", { hybrid: HYBRID })], { served: 1, ...settings });
    expect(decision(now, { 1: { own: "ready ready", ...seen } })).toBe(expected);
  });
});

describe("a hybrid version that is not served", () => {
  const hybrid = (number, status, more) => version(number, status, { hybrid: HYBRID, ...more });
  test("is not served until every partition has replayed", () => {
    const now = situation([hybrid(1, "PUSHED")]);
    expect(decision(now, { 1: { own: "ready replaying" } })).toBe("report v1 0; follow v1 0,1; joinLeaders v1");
  });

  test.each([
    [true, ""],
    [false, "serve v1; "],
  ])("is served again only once it has the served one's writes: %s", (lacksLaterWrites, expected) => {
    const now = situation([hybrid(1, "READY"), hybrid(2, "READY", { rolledBack: true })], { served: 2 });
    expect(decision(now, { 1: { own: "ready", lacksLaterWrites }, 2: { own: "ready" } })).toBe(
      `${expected}follow v1 0; joinLeaders v1; follow v2 0; joinLeaders v2`,
    );
  });

  test("on standby is led without being loaded, but not before a new replica has loaded one to serve", () => {
    const versions = [hybrid(1, "READY"), hybrid(2, "READY")];
    const standby = { own: "loading" };
    expect(decision(situation(versions), { 1: standby, 2: { own: "loading" } })).toBe("load v2 0");
    expect(decision(situation(versions, { served: 2 }), { 1: standby, 2: { own: "ready" } })).toBe(
      "follow v2 0; joinLeaders v2; follow v1 0; joinLeaders v1; caught up",
    );
  });
});
