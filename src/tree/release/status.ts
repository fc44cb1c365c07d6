import type { Level } from "../../compat/level.js";
import { SharedTypes } from "../load/shared-types.js";
import type { Tree, Version } from "../model.js";
import { generatedBuild } from "./build.js";

export interface ProtocolStatus {
  readonly name: string;
  readonly current: number;
  readonly pinned: boolean;
  readonly level: Level;
  readonly released: readonly number[];
  readonly staged: readonly number[];
  readonly locked: readonly number[];
  /** The shared types, by full name, that have changed since the highest version copied them. */
  readonly behind: readonly string[];
  /** The version whose type the values have. Absent where that is the current one. */
  readonly valueType?: number;
  /** The released versions of which code cannot read all data. Absent where there are none. */
  readonly unread?: readonly number[];
  /** The file in which it is edited. Absent where it has version folders alone. */
  readonly source?: string;
}

export function statusOf(tree: Tree): ProtocolStatus[] {
  const shared = new SharedTypes(tree);
  return tree.protocols.map((protocol) => {
    const { name, current, pinned, level, versions } = protocol;
    const where = (test: (version: Version) => boolean): number[] => versions.filter(test).map((one) => one.version);
    const build = generatedBuild(protocol);
    return {
      name,
      current,
      pinned,
      level,
      released: where((one) => one.released),
      staged: where((one) => !one.released),
      locked: where((one) => one.locked),
      behind: shared.aheadOf(protocol),
      ...(build && build.valueType.version !== current && { valueType: build.valueType.version }),
      ...(build && build.unread.length > 0 && { unread: build.unread }),
      ...(protocol.source && { source: tree.display(protocol.source.type.path) }),
    };
  });
}
