import { button, type Child, failure, h } from "../../../report/page/dom.js";
import { visible } from "../../../report/terminal.js";

export interface Task {
  /** Aborted once the result is no longer wanted. */
  readonly signal: AbortSignal;
  report(progress: string): void;
}

export interface Panel {
  readonly element: HTMLElement;
  /** Replaces the content, and cancels any earlier load. `shown` is called once it is in place. */
  show(load: (task: Task) => Promise<Child[]>, shown?: () => void): void;
}

/** Makes a part of the page whose content takes time or may fail. `leaving` is aborted when its view is left. */
export function panel(leaving: AbortSignal): Panel {
  const progress = h("p", { class: "progress muted", role: "status" });
  const content = h("div");
  let running: AbortController | undefined;

  function show(load: (task: Task) => Promise<Child[]>, shown?: () => void): void {
    if (leaving.aborted) return;
    running?.abort();
    running = new AbortController();
    const signal = AbortSignal.any([leaving, running.signal]);
    const report = (text: string): void => {
      if (!signal.aborted) progress.textContent = text;
    };
    const retry = (error: unknown): Child[] => [
      failure(visible((error as Error).message)),
      button("Try again", () => {
        show(load);
      }),
    ];
    report("Loading…");
    content.setAttribute("aria-busy", "true");
    void load({ signal, report })
      .catch(retry)
      .then((children) => {
        if (signal.aborted) return;
        report("");
        content.removeAttribute("aria-busy");
        content.replaceChildren(h("div", {}, children));
        shown?.();
      });
  }
  return { element: h("div", { class: "panel" }, progress, content), show };
}
