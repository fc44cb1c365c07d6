// The worker's script. It does one job, off the page's thread, and is ended when the job is done or no longer wanted.
import { diff, matrix, types } from "./compare.js";

const JOBS = { diff, matrix, types };

export type JobName = keyof typeof JOBS;
export type JobInput<Name extends JobName> = Parameters<(typeof JOBS)[Name]>[0];
export type JobResult<Name extends JobName> = ReturnType<(typeof JOBS)[Name]>;
export type JobMessage<Name extends JobName> = { progress: string } | { result: JobResult<Name> } | { error: string };

function send(message: JobMessage<JobName>): void {
  self.postMessage(message);
}

self.addEventListener("message", ({ data: { name, input } }: MessageEvent<{ name: JobName; input: never }>) => {
  const report = (progress: string): void => {
    send({ progress });
  };
  try {
    send({ result: JOBS[name](input, report) });
  } catch (error) {
    send({ error: (error as Error).message });
  }
});
