import { dirname } from "node:path";
import type { Level } from "../compat/level.js";
import type { Config, ProtocolSettings } from "./config-type.js";
import { DEFAULTS } from "./config.js";
import { pathFrom } from "./disk.js";
import { addMembers, removeMember, setMember } from "./json-edit.js";
import type { Tree } from "./model.js";
import { decodeText, encodeLike } from "./text.js";
import type { Transaction } from "./transaction.js";

type Places = Pick<Tree, "configFile" | "protocolsFolder" | "outFolder">;

export function newConfig(places: Places, compatibility: Level = DEFAULTS.compatibility): string {
  const home = dirname(places.configFile);
  const config: Config = {
    $schema: "./node_modules/avrolve/json-schemas/config.json",
    protocols: pathFrom(home, places.protocolsFolder),
    out: pathFrom(home, places.outFolder),
    compatibility,
    versionOverrides: {},
  };
  return `${JSON.stringify(config, null, 2)}\n`;
}

/** All else in the file stays as it is, encoding and line ends too. */
export function editConfig(transaction: Transaction, tree: Tree, edit: (text: string) => string): void {
  const bytes = transaction.read(tree.configFile) ?? Buffer.from(newConfig(tree));
  transaction.write(tree.configFile, encodeLike(bytes, edit(decodeText(bytes, tree.display(tree.configFile)))));
}

/** Undefined drops the pin. */
export function setPin(transaction: Transaction, tree: Tree, protocol: string, version: number | undefined): void {
  if (version === undefined && !transaction.read(tree.configFile)) return;
  const path = ["versionOverrides", protocol] as const;
  editConfig(transaction, tree, (text) =>
    version === undefined ? removeMember(text, path) : setMember(text, path, String(version)),
  );
}

/** For protocols that have no settings yet. */
export function addSettings(
  transaction: Transaction,
  tree: Tree,
  settings: ReadonlyMap<string, ProtocolSettings>,
): void {
  const oneLine = (value: ProtocolSettings): string =>
    JSON.stringify(value, null, 1)
      .replace(/(?<=\[)\n *|\n *(?=\])/g, "")
      .replace(/\n */g, " ");
  const members = Array.from(settings, ([name, value]) => [name, oneLine(value)] as const);
  if (members.length > 0) editConfig(transaction, tree, (text) => addMembers(text, ["settings"], members));
}
