export type Child = Node | string | false | undefined;

/** Makes every element of both pages. A string becomes a text node, so it is never read as markup. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Readonly<Record<string, string>> = {},
  ...children: readonly (Child | readonly Child[])[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

export function badge(kind: string, text = kind): HTMLElement {
  return h("span", { class: `badge ${kind}` }, text);
}

export function section(title: string, ...children: readonly Child[]): HTMLElement {
  return h("section", {}, h("h2", {}, title), children);
}

export function failure(...text: readonly Child[]): HTMLElement {
  return h("p", { class: "status failed", role: "alert" }, text);
}

export function button(text: string, onClick: () => void): HTMLButtonElement {
  const element = h("button", { type: "button" }, text);
  element.addEventListener("click", onClick);
  return element;
}

/** Takes the versions oldest first, and lists them newest first. */
export function versionPicker(
  name: string,
  versions: readonly { readonly version: number; readonly deleted?: boolean }[],
  chosen: number,
): HTMLSelectElement {
  const options = versions
    .toReversed()
    .map(({ version, deleted }) => h("option", { value: String(version) }, `v${version}`, deleted && " (deleted)"));
  const select = h("select", { name }, options);
  select.value = String(chosen);
  return select;
}
