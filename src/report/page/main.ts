// The report's script. The build bundles it, and the command puts it into each report.
import { visible } from "../terminal.js";
import { currentAddress, link, parameter, revealTarget, route, tabLink } from "./address.js";
import type { PageData, PageProtocol } from "./data.js";
import { type Child, failure, h } from "./dom.js";
import { origin, overview } from "./overview.js";
import { protocolView } from "./protocol.js";
import { unpack, type VersionTypes } from "./reference/catalog.js";

const data = JSON.parse(document.getElementById("data")!.textContent) as PageData;

let unpacked: VersionTypes[][] | undefined;

function typesOf(protocol: PageProtocol): VersionTypes[] {
  unpacked ??= unpack(data.catalog);
  return unpacked[data.protocols.indexOf(protocol)]!;
}

function viewOf(protocol: PageProtocol | undefined): Child[] {
  if (protocol) return protocolView(protocol, () => typesOf(protocol));
  if (Object.keys(currentAddress()).every((key) => key === "search")) return overview(data, typesOf);
  const name = parameter("protocol");
  const problem =
    name === undefined ? "This link names no protocol." : `This report has no protocol named ${visible(name)}.`;
  return [h("h1", {}, "Not found"), failure(problem), link({}, "Show all protocols")];
}

function navigation(shown: PageProtocol | undefined): HTMLElement {
  const failed = (): HTMLElement => h("span", { class: "failed", role: "img", "aria-label": "has errors" }, " ✕");
  return h(
    "nav",
    { "aria-label": "Protocols" },
    tabLink({}, !shown, h("b", {}, "avrolve")),
    data.protocols.map((one) => tabLink({ protocol: one.name }, one === shown, one.name, !one.ok && failed())),
  );
}

let isFirstView = true;

route(() => {
  const protocol = data.protocols.find(({ name }) => name === parameter("protocol"));
  const main = h("main", { tabindex: "-1" }, viewOf(protocol));
  const protocols = navigation(protocol);
  const footer = h("footer", { class: "muted" }, origin(data));
  document.title = `${main.querySelector("h1")!.textContent} · avrolve`;
  document.body.replaceChildren(protocols, main, footer);
  // On a phone the list of protocols scrolls sideways.
  protocols.querySelector("[aria-current=page]")!.scrollIntoView({ block: "nearest", inline: "center" });
  window.scrollTo(0, 0);
  if (!isFirstView) main.focus({ preventScroll: true });
  isFirstView = false;
  revealTarget(main);
});
