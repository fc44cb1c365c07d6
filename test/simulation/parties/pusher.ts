// Runs a push in tasks. Each attempt has different records, so serving a losing attempt's records is detected.
import { beginPush, finishPush, writeTask } from "../../../src/stream/pushes.js";
import type { PushTicket } from "../../../src/stream/push/ticket.js";
import type { Fleet, Incarnation } from "../fleet.js";
import type { Cluster } from "../log/cluster.js";
import { world } from "../machine/world.js";
import { type Item, newItem, STORE, type Write } from "../records.js";
import { metaOf } from "../../stream/meta.js";

export interface Pushed {
  readonly storeVersion: number;
  readonly startedAt: number;
  /** The writes of the winning attempts. */
  readonly writes: readonly Write[];
}

async function* slowly(items: readonly Item[]) {
  for (const item of items) {
    if (world.random.chance(0.2)) await world.sleep(world.random.below(50));
    yield item;
  }
}

/** Resolves with whether the push is complete. `onEnding` is called before its end is written. */
export async function runPush(
  fleet: Fleet,
  cluster: Cluster,
  job: string,
  skew: number,
  onEnding: (pushed: Pushed) => void,
) {
  const { random } = world;
  const tasks = random.between(1, 3);
  const attempts: Item[][] = [];
  // Tasks are handed the ticket where there is one by then, and otherwise find each other by the job's name.
  let ticket: PushTicket | undefined;
  const join = async ({ connect }: Incarnation) =>
    (ticket ??= await beginPush(connect(cluster), STORE, { key: "id", job, tasks }));

  const runTask = (task: number, copy: string) =>
    fleet.supervise(
      `task${job}${task}${copy}`,
      async (incarnation) => {
        const attempt = attempts.length;
        const key = () => `k${task + tasks * random.below(8)}`;
        const items = Array.from({ length: random.below(12) }, () => newItem(key(), `${job}.attempt${attempt}`));
        attempts.push(items);
        const options = { attempt, signal: incarnation.signal };
        const { won, recordCount } = await writeTask(
          incarnation.connect(cluster),
          await join(incarnation),
          task,
          slowly(items),
          options,
        );
        if (!won && recordCount > 0) world.count("losing attempt");
      },
      skew,
    );
  const copies = Array.from({ length: tasks }, (_, task) => {
    if (random.chance(0.2)) void runTask(task, "b");
    return runTask(task, "a");
  });
  if ((await Promise.all(copies)).includes(false)) return false;

  const finish = async (incarnation: Incarnation) => {
    const [log, ticket] = [incarnation.connect(cluster), await join(incarnation)];
    const { versions } = await metaOf(log, STORE);
    const { taskResults, storeVersion, startedAt } = versions.find(({ pushId }) => pushId === ticket.pushId);
    const writes = taskResults.flatMap(({ attempt }) => attempts[attempt]).map((value) => ({ key: value.id, value }));
    if (taskResults.length > 0) onEnding({ storeVersion, startedAt: startedAt.getTime(), writes });
    await finishPush(log, ticket, { allowEmpty: true });
  };
  return fleet.supervise(`pusher${job}`, finish, skew);
}
