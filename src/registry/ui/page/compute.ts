import type { JobInput, JobMessage, JobName, JobResult } from "../worker/main.js";
import type { Task } from "./panel.js";

interface TrustedTypes {
  createPolicy(name: string, rules: { createScriptURL(): string }): { createScriptURL(url: string): string };
}

const WORKER = new URL("worker.js", (document.currentScript as HTMLScriptElement).src).href;
const { trustedTypes } = window as { trustedTypes?: TrustedTypes };
/** The page may make only this Trusted Types policy, which allows no script but the worker's. */
const policy = trustedTypes?.createPolicy("worker", { createScriptURL: () => WORKER });

/** Runs a job in a worker of its own, since only ending a worker stops it. */
export function compute<Name extends JobName>(name: Name, input: JobInput<Name>, task: Task): Promise<JobResult<Name>> {
  task.signal.throwIfAborted();
  const worker = new Worker(policy?.createScriptURL(WORKER) ?? WORKER);
  const result = new Promise<JobResult<Name>>((resolve, reject) => {
    task.signal.addEventListener("abort", () => {
      reject(task.signal.reason as Error);
    });
    worker.addEventListener("error", () => {
      reject(new Error("The page's worker did not start. Is the registry still running?"));
    });
    worker.addEventListener("message", ({ data }: MessageEvent<JobMessage<Name>>) => {
      if ("progress" in data) task.report(data.progress);
      else if ("result" in data) resolve(data.result);
      else reject(new Error(data.error));
    });
  });
  worker.postMessage({ name, input });
  return result.finally(() => {
    worker.terminate();
  });
}
