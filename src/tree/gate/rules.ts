import type { Rule } from "../../compat/finding.js";

/** The rules that only a comparison with a git base can break. */
export const GATE_RULES = {
  "released-version-withdrawn": {
    purpose: "A version that was released at the base is not staged again.",
    explanation:
      "Generated code leaves a staged version out, so it would stop reading messages that may already exist. Roll back with `avrolve pin`, which writes the older version and goes on reading the newer.",
    kind: "gate",
    severity: "error",
  },
  "version-collision": {
    purpose: "A version number means one schema on this branch and on the base's tip.",
    explanation:
      "Both sides added the same number with different schemas, or one side changed a staged version that the other has released. `avrolve renumber` moves this branch's change onto the next number, or into the other side's version while that is staged.",
    kind: "gate",
    severity: "error",
    fixed: true,
  },
  "magic-byte-changed": {
    purpose: "A released protocol keeps its magic byte.",
    explanation:
      "Every serialized message starts with the magic byte, and `deserialize` refuses any other. Once it is changed or removed, old and new code cannot read each other's messages. Restore it, or start a new protocol.",
    kind: "gate",
    severity: "error",
    fixed: true,
  },
  "level-lowered": {
    purpose: "A compatibility level that checks less than at the base is reported.",
    explanation:
      "The new level leaves out pairs of versions that the old one compared. BACKWARD and FORWARD each check something that the other does not, so a change between them counts too. Have it reviewed, or restore the level.",
    kind: "gate",
    severity: "warning",
  },
  "severity-lowered": {
    purpose: "A rule that is less severe than at the base is reported.",
    explanation:
      "Lowering a rule lets through what the base would have refused or shown. Have it reviewed, or restore it.",
    kind: "gate",
    severity: "warning",
  },
  "waiver-added": {
    purpose: "A waiver that the base lacks is reported.",
    explanation: "A waiver accepts a finding for good, so the reviewer should see it, and its reason, when it arrives.",
    kind: "gate",
    severity: "warning",
  },
  "protocol-retired": {
    purpose: "A protocol that this branch retires is reported.",
    explanation:
      "Listing a protocol under `retired` lets its folder be deleted, and its generated code goes too. The reviewer should see that, and the reason, and make sure that no data of it is still to be read.",
    kind: "gate",
    severity: "warning",
  },
  "lock-removed": {
    purpose: "A lock that the base has is not deleted.",
    explanation:
      "Without the lock, a plain `check` lets released versions change, and takes their inherited breaks for new errors. Restore it.",
    kind: "gate",
    severity: "warning",
  },
  "config-removed": {
    purpose: "A config that the branch deletes from a monorepo is reported.",
    explanation:
      "A pattern such as `--config services/*/avrolve.json` no longer matches it, so nothing checks its schemas, in this branch or later. Restore it, or have the reviewer make sure that none of its data is still to be read.",
    kind: "gate",
    severity: "warning",
    fixed: true,
  },
  "version-rolled-back": {
    purpose: "Says that code writes an older version than at the base.",
    explanation:
      "A pin was added or lowered, by `avrolve pin` or by hand, so what the newer version added is no longer written. It is a warning where the code cannot read all data of a newer version that has been written.",
    kind: "gate",
    severity: "note",
  },
  "new-version-unpinned": {
    purpose: "A new version arrives pinned.",
    explanation:
      "With this rule on, a schema change and the code change that starts writing it are merged separately. `avrolve bump` adds the pin; `avrolve promote` drops it, in a later change. A new protocol is exempt.",
    kind: "gate",
    severity: "off",
  },
  "freeze-skipped": {
    purpose: "Code reads a version before any code writes it.",
    explanation:
      "Code that has never seen a version cannot read it without a schema source, however compatible the schemas are. Run `avrolve freeze`, deploy that to every reader, and only then `avrolve promote`.",
    kind: "gate",
    severity: "warning",
  },
  "type-removed": {
    purpose: "A type that the base has among its sources is still there.",
    explanation:
      "No type continues it, by its name, an alias or its file, so nothing guards the data that was written with it. If it was renamed, give the new type the old name as an alias. If it is meant to go, list it under `retired`.",
    kind: "gate",
    severity: "warning",
  },
  "schema-not-compared": {
    purpose: "A source that the branch changes can be compared with the base.",
    explanation:
      "The file is invalid at the base, and either still is, has no valid past, or cannot be read there at all. That blocks nobody, but it also means that the change to it is unchecked. Mend the file, or review the change.",
    kind: "gate",
    severity: "warning",
  },
  "no-tree-at-base": {
    purpose: "Says that the base has no protocol tree to compare with.",
    explanation:
      "The branch brings the whole tree, so nothing was released before it, and its own lock says what is history.",
    kind: "gate",
    severity: "note",
  },
  "base-config-unreadable": {
    purpose: "Says that the base's config or lock could not be used.",
    explanation:
      "The base's faults are not this branch's, so the check goes on without the base's lock, or with this branch's config in place of the base's.",
    kind: "gate",
    severity: "note",
  },
} as const satisfies Readonly<Record<string, Rule>>;
