// What embedded.test.ts runs in other processes: node process.cjs ROLE FOLDER TOPIC [NAME]
import { Engine } from "../../../src/stream/log/engine.js";
import { openLog } from "../../../src/stream/log/open.js";

const [role, folder, topic, name] = process.argv.slice(2);
const message = (text) => ({ key: null, value: Buffer.from(text.padEnd(3000)), headers: [] });

const roles = {
  /** Prints each number once it is acknowledged, and the error's code when one is not. */
  async append(log) {
    try {
      for (let count = 0; ; count++) {
        await log.append(topic, 0, [message(`${name} ${count}`)]);
        console.log(count);
      }
    } catch (error) {
      console.log(error.code);
    }
  },
  async join(log) {
    for await (const share of log.join(topic, "group")) console.log(JSON.stringify(share));
  },
  /** Stays inside a transaction until it is killed. */
  async hold() {
    const engine = await Engine.open(folder, { kind: "log", format: 1, create: false });
    engine[name]((rows) => {
      rows.get("id");
      if (name === "write") rows.removeSync(["topic", topic]);
      console.log("holding");
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
    });
  },
  async reopen(log) {
    await log.close();
    for (let count = 0; count < 400; count++) await (await openLog(folder)).close();
    console.log(await log.id());
  },
};

openLog(folder, { leaseMillis: 1500 }).then(async (log) => {
  await roles[role](log);
  await log.close();
});
