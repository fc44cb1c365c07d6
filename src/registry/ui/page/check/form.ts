import { badge, button, h } from "../../../../report/page/dom.js";
import type { Draft, DraftReference } from "./draft.js";

export interface DraftForm {
  readonly element: HTMLElement;
  read(): Draft;
  fill(draft: Draft): void;
  /** Selects the schema's text from a place to the end of its line. */
  select(line: number, column: number): void;
}

const COLUMNS = { name: "Type's name", subject: "Subject", version: "latest" } as const;

/** `edited` is called after each change that the user makes. */
export function draftForm(edited: () => void): DraftForm {
  const schema = h("textarea", { name: "schema", wrap: "off", spellcheck: "false" });
  const metadata = h("textarea", { name: "metadata", rows: "3", spellcheck: "false", "aria-label": "Metadata" });
  metadata.placeholder =
    'Such as {"properties": {"owner": "billing"}}. Without any, the latest version\'s is inherited.';
  const normalize = h("input", { type: "checkbox", name: "normalize" });
  const references = h("ul", { class: "references" });
  const caption = h("p", {}, "References ", h("span", { class: "muted" }, "a type's name, its subject and a version"));
  const inUse = badge("current", "in use");
  const options = h(
    "details",
    { class: "on-request" },
    h("summary", {}, "Metadata and options", inUse),
    metadata,
    h("label", {}, normalize, " Normalize, as a client does with ", h("code", {}, "normalize.schemas")),
  );

  function referenceRow(reference?: DraftReference): HTMLElement {
    const inputs = Object.entries(COLUMNS).map(([name, placeholder]) => {
      const value = reference?.[name as keyof DraftReference] ?? "";
      return h("input", { name, value, placeholder, "aria-label": `The reference's ${name}`, spellcheck: "false" });
    });
    const remove = button("Remove", () => {
      row.remove();
      add.focus();
      edited();
    });
    const row = h("li", {}, inputs, remove);
    return row;
  }
  const add = button("Add a reference", () => {
    references.appendChild(referenceRow()).querySelector("input")!.focus();
  });
  const referenceIn = (row: Element): DraftReference => {
    const [name, subject, version] = Array.from(row.querySelectorAll("input"), ({ value }) => value);
    return { name: name!, subject: subject!, version: version! };
  };

  const element = h(
    "div",
    { class: "form" },
    h("label", {}, "Schema", schema),
    h("div", { role: "group", "aria-label": "References" }, caption, references, add),
    options,
  );
  // The options stay folded, since the metadata may have sensitive properties.
  const markOptions = (): void => {
    inUse.hidden = metadata.value.trim() === "" && !normalize.checked;
  };
  options.addEventListener("input", markOptions);
  element.addEventListener("input", edited);
  return {
    element,
    read: () => ({
      schema: schema.value,
      references: Array.from(references.children, referenceIn),
      metadata: metadata.value,
      normalize: normalize.checked,
    }),
    fill(draft) {
      schema.value = draft.schema;
      references.replaceChildren(...draft.references.map(referenceRow));
      metadata.value = draft.metadata;
      normalize.checked = draft.normalize;
      markOptions();
    },
    select(line, column) {
      const lines = schema.value.split("\n");
      const start = lines.slice(0, line - 1).reduce((sum, { length }) => sum + length + 1, 0);
      // A browser scrolls to the caret when the focus comes, but not to a selection.
      schema.setSelectionRange(start + column - 1, start + column - 1);
      schema.focus();
      schema.setSelectionRange(start + column - 1, start + (lines[line - 1]?.length ?? 0));
    },
  };
}
