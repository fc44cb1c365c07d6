// The bundler puts these in the place of the globals of the same names.
import { type Task, world } from "./world.js";

type Timer = Task & { ref(): Timer; unref(): Timer };

const ABORTED = new DOMException("This operation was aborted", "AbortError");

function timer(task: Task): Timer {
  const itself = () => task as Timer;
  return Object.assign(task, { ref: itself, unref: itself });
}

export const setTimeout = (run: () => void, millis = 0) => timer(world.after(Math.max(1, Math.ceil(millis)), run));
export const setImmediate = (run: () => void) => timer(world.after(0, run));

export function clearTimeout(task?: Task) {
  if (task) task.run = undefined;
}

export function setInterval(run: () => void, millis: number) {
  const tick = () => {
    if (!first.run) return;
    world.after(millis, tick);
    run();
  };
  const first = setTimeout(tick, millis);
  return first;
}

export { clearTimeout as clearImmediate, clearTimeout as clearInterval };

export const performance = { now: () => world.now };

/** Node's own builds an error with a stack on each abort, which would take a twentieth of a run's time. */
export class AbortController extends globalThis.AbortController {
  override abort(reason: unknown = ABORTED) {
    super.abort(reason);
  }
}

const RealDate = globalThis.Date;

export function Date(time: number | string = Date.now()) {
  return new RealDate(time);
}
Date.now = () => world.calendar + world.now + world.current.skew;
Date.UTC = RealDate.UTC;
Date.prototype = RealDate.prototype;
