// The entry point of the threads that run large analysis jobs. It is built as dist/registry-worker.cjs.
import { parentPort } from "node:worker_threads";
import { analyse, type Job } from "./analysis/analyse.js";

parentPort?.on("message", (job: Job) => {
  parentPort?.postMessage(analyse(job));
});
