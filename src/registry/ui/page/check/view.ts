import type { Finding } from "../../../../compat/finding.js";
import { pageFinding } from "../../../../report/html/items.js";
import { keepAddress, link, linkTo, parameter } from "../../../../report/page/address.js";
import { button, type Child, failure, h } from "../../../../report/page/dom.js";
import { findingList } from "../../../../report/page/lists.js";
import { verdict } from "../../../../report/page/pair.js";
import { passes, tally, worstFirst } from "../../../../report/summary.js";
import { visibleLines } from "../../../../report/terminal.js";
import type { Api } from "../api.js";
import { subjectName } from "../names.js";
import { panel } from "../panel.js";
import type { Subject } from "../subject.js";
import { BLANK, checkDraft, type Checked, type Draft, draftOf } from "./draft.js";
import { type DraftForm, draftForm } from "./form.js";
import { DraftStore } from "./store.js";

const TYPING_PAUSE_MS = 300;
/** Chat and mail programs would cut the link to a longer schema. */
const MAX_SHARED_LENGTH = 4000;

/** The version that a draft may start from. */
interface Base {
  readonly subject: Subject;
  readonly version: number;
}

function findingsView(findings: readonly Finding[], form: DraftForm): Child {
  const sorted = worstFirst(findings);
  const list = findingList(sorted.map(pageFinding));
  sorted.forEach(({ file, line, column = 1 }, index) => {
    if (!list || file !== undefined || line === undefined) return;
    const jump = button(`Line ${line}`, () => {
      form.select(line, column);
    });
    list.children[index]!.firstElementChild!.append(jump);
  });
  return list;
}

function resultView(checked: Checked, asked: string | undefined, form: DraftForm): Child[] {
  const { subject, level, findings } = checked;
  const hasHazards = findings.some(({ severity }) => severity !== "note");
  const heat = checked.refusal ? "breaks" : hasHazards ? "hazard" : "reads";
  const target = checked.outcome === "known" ? { subject, version: checked.version } : { subject };
  const where = asked === undefined ? ["In a new subject"] : ["In ", link(target, subjectName(subject))];
  const refusal = checked.refusal && h("p", { class: "refusal" }, visibleLines(checked.refusal.message));
  return [
    h(
      "div",
      { role: "status" },
      verdict(heat, checked.headline),
      h("p", { class: "muted" }, where, `, at level ${level} · ${tally(findings) || "no findings"}`),
      // Errors among the findings say the same, and lead to their lines.
      refusal && (passes(findings) ? refusal : h("details", {}, h("summary", {}, "The registry's message"), refusal)),
    ),
    findingsView(findings, form),
  ];
}

/** A draft enters a link only when the user asks for that. */
function sharingView(subject: string | undefined, base: Base | undefined, draft: Draft): HTMLElement {
  if (draft.schema.length > MAX_SHARED_LENGTH) {
    return failure(`A link holds a schema of up to ${MAX_SHARED_LENGTH} characters. Send this one as a file.`);
  }
  const { schema, references, metadata, normalize } = draft;
  // The text is searched and not parsed, so that half-typed metadata is also kept out.
  const isSensitive = metadata.includes("sensitive");
  const address = linkTo({
    subject,
    view: "check",
    version: base?.version,
    schema,
    references: references.length > 0 ? JSON.stringify(references) : undefined,
    metadata: isSensitive ? undefined : metadata || undefined,
    normalize: normalize ? "true" : undefined,
  });
  const input = h("input", { name: "link", readonly: "", value: new URL(address, window.location.href).href });
  const ofMetadata = isSensitive
    ? ". Its metadata is left out, since some of that is sensitive."
    : ", and its metadata.";
  return h("label", { class: "muted" }, `Anyone who sees this link can read the draft${ofMetadata}`, input);
}

function sharedReferences(text = "[]"): Draft["references"] | undefined {
  try {
    const list = JSON.parse(text) as Record<"name" | "subject" | "version", unknown>[];
    return list.map((one) => ({ name: String(one.name), subject: String(one.subject), version: String(one.version) }));
  } catch {
    return undefined;
  }
}

/** Without a subject, the schema is checked as the first version of a new one. */
export function checkView(api: Api, subject: string | undefined, leaving: AbortSignal, base?: Base): Child[] {
  const store = new DraftStore(subject);
  const unusedName = `new-subject-${crypto.getRandomValues(new Uint32Array(2)).join("")}`;
  const result = panel(leaving);
  const notice = h("div");
  const restore = button("Restore my draft", () => {
    store.restore();
    show();
  });
  let timer: number | undefined;
  const form = draftForm(() => {
    store.edit(form.read());
    updateControls();
    window.clearTimeout(timer);
    timer = window.setTimeout(check, TYPING_PAUSE_MS);
  });

  function check(): void {
    result.show(async () => {
      const draft = form.read();
      if (draft.schema.trim() === "") {
        return [h("p", { class: "muted" }, "Paste a schema. It is sent to the registry, which stores nothing.")];
      }
      const checked = await checkDraft(api, subject ?? unusedName, draft);
      return [...resultView(checked, subject, form), h("p", { class: "more" }, button("Check again", check))];
    });
  }
  function updateControls(): void {
    restore.hidden = store.asideCount === 0;
    notice.replaceChildren(store.isSaved ? "" : failure("The browser has no room for this draft. A reload loses it."));
  }
  function show(): void {
    form.fill(store.current ?? BLANK);
    updateControls();
    check();
  }
  const starter = ({ subject, version }: Base): HTMLElement =>
    button(`Start from v${version}`, () => {
      result.show(async ({ signal }) => {
        const draft = draftOf(await subject.source(version));
        signal.throwIfAborted();
        store.startFrom(draft, false);
        show();
        return [];
      });
    });
  const share = button("Share as a link", () => {
    notice.replaceChildren(sharingView(subject, base, form.read()));
    notice.querySelector("input")?.select();
  });

  const [schema, references] = [parameter("schema"), sharedReferences(parameter("references"))];
  if (schema !== undefined) {
    const [metadata, normalize] = [parameter("metadata") ?? "", parameter("normalize") === "true"];
    store.startFrom({ schema, references: references ?? [], metadata, normalize }, true);
    keepAddress({ subject, view: "check" });
  }
  show();
  if (!references) notice.append(failure("The link's references cannot be read. Add them below."));

  const controls = h("div", { class: "controls" }, base && starter(base), restore, share);
  const editor = h("div", { class: "card editor" }, controls, notice, form.element);
  const view = panel(leaving);
  view.show(async () => {
    if (base && !store.current) {
      const { references } = draftOf(await base.subject.source(base.version));
      form.fill({ ...BLANK, references });
    }
    return [h("div", { class: "halves" }, editor, h("div", { class: "card" }, result.element))];
  });
  return [view.element];
}
