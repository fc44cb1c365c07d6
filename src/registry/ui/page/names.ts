// Shows the names of subjects and contexts, and marks what is deleted.
import { badge, type Child, h } from "../../../report/page/dom.js";
import { visible } from "../../../report/terminal.js";
import { DEFAULT_CONTEXT, splitSubject } from "../../client/context.js";

export function contextName(context: string): string {
  return context === DEFAULT_CONTEXT ? "the default context" : `the context ${visible(context)}`;
}

/** Shows a subject's name as clients write it, with its context in a lighter colour. */
export function subjectName(subject: string): HTMLElement {
  const { context, name } = splitSubject(subject);
  const qualifier = context !== DEFAULT_CONTEXT && h("span", { class: "context" }, `:${visible(context)}:`);
  return h("span", {}, qualifier, visible(name));
}

export function deletedBadge(deleted: boolean): Child {
  return deleted && badge("removed", "deleted");
}
