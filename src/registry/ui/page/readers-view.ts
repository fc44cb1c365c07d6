import { link } from "../../../report/page/address.js";
import { badge, button, type Child, failure, h } from "../../../report/page/dom.js";
import { count, visible } from "../../../report/terminal.js";
import { groupBy } from "../../../schema/groups.js";
import type { ListedReader, ReaderList } from "../../client/readers.js";
import { describeReach, describeRefusal } from "../../core/readers/wording.js";
import type { Api } from "./api.js";
import { subjectName } from "./names.js";
import { panel } from "./panel.js";

/** A longer list of fields is folded away. */
const FIELDS_SHOWN = 12;

function fieldsView(fields: readonly string[] | undefined): Child {
  if (!fields) return "All that are written: it has no schema of its own";
  if (fields.length === 0) return "None";
  const list = h(
    "div",
    { class: "symbols" },
    fields.map((field) => h("code", {}, visible(field))),
  );
  return fields.length > FIELDS_SHOWN ? h("details", {}, h("summary", {}, count(fields.length, "field")), list) : list;
}

function buildView(build: ListedReader["builds"][number]): HTMLElement {
  const { instances, lastSeen, versions, unreadable, fields } = build;
  const row = (name: string, value: Child): Child[] => [h("dt", {}, name), h("dd", {}, value)];
  const state = instances > 0 ? count(instances, "instance") : `None, since ${new Date(lastSeen).toLocaleString()}`;
  const none = unreadable?.length ? "None" : "The subject has no version yet";
  return h(
    "dl",
    { class: "build" },
    row("Running", state),
    row("Reads", versions ? describeReach(versions, build) || none : "Unknown: the check takes too long"),
    unreadable?.length ? row("Cannot read", badge("break", describeReach(unreadable, build))) : [],
    row("Fields", fieldsView(fields)),
  );
}

/** Asks for confirmation first, since a forgotten reader no longer blocks a version that it cannot read. */
function forgetControl(
  api: Api,
  which: Pick<ListedReader, "service" | "subject" | "user">,
  done: (notice: string) => void,
): HTMLElement {
  const { service, subject, user = "" } = which;
  const controls = h("div", { class: "controls forget" });
  const show = (...children: readonly (HTMLElement | string)[]): void => {
    controls.replaceChildren(...children);
    [...controls.querySelectorAll("button")].at(-1)?.focus();
  };
  const forget = (): void => {
    show("Forgetting…");
    api.forget({ service, subject, user }).then(
      ({ instances }) => {
        done(`Forgot ${visible(service)}.${instances > 0 ? " It is running, and will be back in seconds." : ""}`);
      },
      (error: unknown) => {
        show(failure(visible((error as Error).message)), start);
      },
    );
  };
  const start = button("Forget", () => {
    const keep = button("Keep it", () => {
      show(start);
    });
    show("New versions will no longer be checked against it.", button("Forget it", forget), keep);
  });
  controls.append(start);
  return controls;
}

function listView(
  api: Api,
  { readers, refused }: ReaderList,
  shownSubject: string | undefined,
  done: (notice: string) => void,
): Child[] {
  const card = (reader: ListedReader): HTMLElement =>
    h(
      "article",
      { class: "card reader" },
      h(
        "header",
        { class: "controls" },
        h("h3", {}, visible(reader.service)),
        reader.instances > 0 ? badge("added", "running") : badge("note", "stopped"),
        reader.user !== undefined && h("span", { class: "muted" }, `announced by ${visible(reader.user)}`),
        shownSubject !== undefined &&
          reader.subject !== shownSubject &&
          h("span", { class: "muted" }, "as ", subjectName(reader.subject)),
        forgetControl(api, reader, done),
      ),
      reader.builds.map(buildView),
    );
  const refusals = refused.map((refusal) => failure(`The list is not whole. ${visible(describeRefusal(refusal))}`));
  if (readers.length === 0) {
    const advice = "A consumer or a deserializer of avrolve's does so when it is given a service name.";
    return [...refusals, h("p", { class: "muted" }, `No reader has announced itself. ${advice}`)];
  }
  if (shownSubject !== undefined) return [...refusals, ...readers.map(card)];
  const sections = [...groupBy(readers, ({ subject }) => subject)].map(([subject, same]) =>
    h("section", {}, h("h2", {}, link({ subject, view: "readers" }, subjectName(subject))), same.map(card)),
  );
  return [...refusals, ...sections];
}

/** Lists the readers of one subject, or of all subjects. */
export function readersView(api: Api, subject: string | undefined, leaving: AbortSignal): Child[] {
  const content = panel(leaving);
  const notice = h("p", { role: "status" });
  const load = (text = ""): void => {
    notice.textContent = text;
    content.show(async () => listView(api, await api.readers(subject), subject, load));
  };
  load();
  return [notice, content.element];
}
