import type { Finding, Rule } from "../../compat/finding.js";

export const TREE_RULES = {
  "invalid-schema": {
    purpose: "Every .avsc file is a valid Avro schema.",
    explanation:
      "A file that cannot be read, is not JSON or breaks the Avro specification can be neither compared nor generated. The finding gives the place and, where it can, what was meant.",
    kind: "tree",
    severity: "error",
    fixed: true,
  },
  "missing-schema": {
    purpose: "Every version folder has one main schema.",
    explanation:
      "The folder holds no .avsc file, or several of which none is clearly the protocol's. Name the main file after the protocol, or delete the folder.",
    kind: "tree",
    severity: "error",
    fixed: true,
  },
  "duplicate-version": {
    purpose: "A version number has one folder.",
    explanation: "Folders such as v3, V3 and v03 all mean version 3. Delete or renumber all but one.",
    kind: "tree",
    severity: "error",
    fixed: true,
  },
  "invalid-protocol-name": {
    purpose: "A protocol's name can be an identifier and a file name.",
    explanation:
      "Generated code exports each protocol under its folder's name, from a file of that name. So the name is made of A-Z, a-z, 0-9 and _, is neither `index` nor `__proto__`, and differs from the others in more than case. Rename the folder.",
    kind: "tree",
    severity: "error",
    fixed: true,
  },
  "default-too-large": {
    purpose: 'With longs set to "number", every default is a safe number.',
    explanation:
      "A long is never rounded, so `create`, and reading a version that lacks the field, throw where they need such a default. Where the level requires that read, it is also a break: default-without-value.",
    kind: "tree",
    severity: "warning",
  },
  "version-byte-range": {
    purpose: "With a magicByte, every version fits the version byte.",
    explanation:
      "A framed message carries its version in one unsigned byte, from 1 to 255. Remove magicByte, or go on under a new protocol with a magic byte of its own.",
    kind: "tree",
    severity: "error",
    fixed: true,
  },
  "version-gap": {
    purpose: "Version numbers follow one another.",
    explanation:
      "A gap is often a mistyped number or a lost folder, and data written at a missing version cannot be read. Renumber or restore the folder; if the gap is meant, waive the finding.",
    kind: "tree",
    severity: "warning",
  },
  "stray-folder": {
    purpose: "Every folder of the tree is a protocol or a version.",
    explanation:
      "A folder that fits neither is not checked, so a misnamed version would pass unseen. Rename it, move it out of the tree, or start its name with a dot.",
    kind: "tree",
    severity: "warning",
  },
  "stray-schema": {
    purpose: "Every .avsc file takes part in a version.",
    explanation:
      "The file lies outside any version folder, or the version's main schema uses none of its types, so edits to it have no effect. Move it or delete it. A record at the tree's root that no version uses is no finding, but `generate` notes that it gets no code, unless this rule is off.",
    kind: "tree",
    severity: "warning",
  },
  "released-version-changed": {
    purpose: "A locked version keeps its meaning.",
    explanation:
      "Data and deployed code rely on the version's wire form, defaults, aliases and logical types; only its docs and layout may change. Restore it, and make the change in a new version with `avrolve bump`. If the release was never merged, `avrolve unlock` takes it back.",
    kind: "tree",
    severity: "error",
    fixed: true,
  },
  "released-version-removed": {
    purpose: "A locked version stays in the tree, under its number.",
    explanation:
      "Data written at that version could no longer be read. Restore the folder. If the release was never merged, `avrolve unlock` takes it back. A whole protocol can go once the config lists it under `retired`.",
    kind: "tree",
    severity: "error",
    fixed: true,
  },
  "released-version-unlocked": {
    purpose: "The lock lists every released version.",
    explanation:
      "Generated code already uses the version, yet nothing stops it from being edited. `avrolve promote` locks it; pinning the version before it makes it staged instead.",
    kind: "tree",
    severity: "warning",
  },
  "unused-waiver": {
    purpose: "Every waiver matches a finding.",
    explanation:
      "A waiver that matches nothing is mistyped or left over, and could later hide a finding that nobody has looked at. Correct it or remove it.",
    kind: "tree",
    severity: "warning",
  },
} as const satisfies Record<string, Rule>;

export type Details = Omit<Finding, "rule" | "severity" | "path" | "witness"> & { path?: string };

export function treeFinding(rule: keyof typeof TREE_RULES, { message, path = "", ...details }: Details): Finding {
  return { rule, severity: TREE_RULES[rule].severity, message, path, ...details };
}

/** Gives the place for a finding about a whole file. */
export function startOf(file: string): Required<Pick<Finding, "file" | "line" | "column">> {
  return { file, line: 1, column: 1 };
}

/** Gives the place for a finding about a whole version. */
export function inVersion(
  { display }: { readonly display: (path: string) => string },
  { file, folder }: { readonly file: string | undefined; readonly folder: string },
): Pick<Finding, "file" | "line" | "column"> {
  return file === undefined ? { file: display(folder) } : startOf(display(file));
}
