import type { Rule } from "../../compat/finding.js";
import { COMPAT_RULES } from "../../compat/rules/table.js";
import { GATE_RULES } from "../gate/rules.js";
import { TREE_RULES } from "./tree-rules.js";

/** The rules that only a comparison with a registry can break. */
export const REGISTRY_RULES = {
  "registry-would-refuse": {
    purpose: "The subject's level accepts every version that is still to be published.",
    explanation:
      "The registry judges a version by the subject's own level and live versions, whatever the config and the lock say. Mend a staged version. A released one cannot change: `avrolve publish --with-breaks` registers it nonetheless.",
    kind: "registry",
    severity: "error",
  },
  "registry-refuses-schema": {
    purpose: "A version that is still to be published brings its subject no invalid name or default.",
    explanation:
      "avrolve's registry and Confluent's refuse one that the subject's latest version does not have already, at any level. Correct the schema, move a pulled subject with `avrolve publish --keep-ids`, or keep the protocol out with an empty list of `subjects`. If your registry takes such schemas, turn this rule off.",
    kind: "registry",
    severity: "error",
  },
  "registry-reference-unreleased": {
    purpose: "A version refers only to versions that are published before it.",
    explanation:
      "The version takes a type from a staged or frozen version of a protocol in its `references`. Publishing that would make it its subject's latest, so promote it first. If this finding is waived, the type is written into the schema instead.",
    kind: "registry",
    severity: "error",
  },
  "registry-reference-inlined": {
    purpose: "A type of a referenced protocol or subject is registered as a reference.",
    explanation:
      "The config, or the latest version of the subject, refers to another subject. No version of that has the type as this version does, so `publish` writes it into the schema. The version means the same, but the registry does not know that it uses that subject.",
    kind: "registry",
    severity: "warning",
  },
  "registry-latest-differs": {
    purpose: "The subject's latest version is the one that code writes.",
    explanation:
      "After a pin, or a change back to an earlier schema, the registry keeps the other version as its latest. Producers with use.latest.version go on writing that one. Delete it from the subject, or give those producers the schema's id.",
    kind: "registry",
    severity: "warning",
  },
  "registry-reader-breaks": {
    purpose: "Every known reader can read the version that code starts to write.",
    explanation:
      "A service has announced a schema that fails on some data of this version. `avrolve freeze` the version, and deploy that build to the service first. `avrolve readers --forget` forgets a service that is gone for good. To let its reads fail, pass `--ignore-reader`, or waive the finding.",
    kind: "registry",
    severity: "error",
  },
  "registry-reader-behind": {
    purpose: "A known reader that cannot read a version is named, even where it refuses nothing.",
    explanation:
      "For a staged or frozen version this is a note, which says where to deploy before `avrolve promote`. It is a warning where the base writes the version already, where the service is named by `--ignore-reader`, and where it reads the protocol's type under a subject that the config does not list.",
    kind: "registry",
    severity: "warning",
  },
  "registry-field-in-use": {
    purpose: "A field that a version removes is read by no known reader.",
    explanation:
      "The services that are named have the field in their schemas, with a default, so their reads succeed and give them that default in place of real values. Make sure that they can do without it, or keep the field.",
    kind: "registry",
    severity: "warning",
  },
  "registry-readers-unknown": {
    purpose: "The registry can say who reads a version that code starts to write.",
    explanation:
      "Only `avrolve serve` keeps a list of readers, so with another registry nothing shows that they are ready. Make sure by other means. Where nothing new is written, this is a note. It is an error where the registry has turned a reader away because of a limit, since its list is then known to have a gap.",
    kind: "registry",
    severity: "warning",
  },
  "registry-version-unknown": {
    purpose: "The tree has every live version.",
    explanation:
      "Someone else has registered the version, so data may exist that the tree was never checked against. `avrolve pull` adds it. If it was a mistake, delete it from the registry.",
    kind: "registry",
    severity: "error",
  },
  "registry-version-differs": {
    purpose: "The tree and the registry agree on what each version means.",
    explanation:
      "The registry has another schema in this version's place. Move the tree's version to a higher number, after `avrolve unlock` if it is locked, and run `avrolve pull`. If the live one was a mistake, delete it from the registry.",
    kind: "registry",
    severity: "error",
  },
  "registry-version-staged": {
    purpose: "A version that is live is released.",
    explanation:
      "Producers can write the version already, yet generated code leaves it out and nothing stops it from being edited. `avrolve freeze` locks it.",
    kind: "registry",
    severity: "warning",
  },
  "registry-version-skipped": {
    purpose: "The subject holds every released version.",
    explanation:
      "`publish` leaves out a version that lies below a live one, since it would become the subject's latest, and one that was deleted from the subject. No client can write such a version under this subject.",
    kind: "registry",
    severity: "warning",
  },
  "registry-version-invalid": {
    purpose: "Every live version is a valid Avro schema.",
    explanation:
      "The version is of another format, or has no clear meaning, as with an undefined type or two fields of one name. The tree cannot hold that version, and nothing is checked against it.",
    kind: "registry",
    severity: "warning",
  },
} as const satisfies Record<string, Rule>;

export const RULES: Readonly<Record<string, Rule>> = {
  ...COMPAT_RULES,
  ...TREE_RULES,
  ...GATE_RULES,
  ...REGISTRY_RULES,
};

export function ruleNamed(id: string): Rule | undefined {
  return Object.hasOwn(RULES, id) ? RULES[id] : undefined;
}
