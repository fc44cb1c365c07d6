import { type Build, droppedFields, unwrittenFields } from "../compat/value-type.js";

/** What it means for a program that its values have a later version's type. Empty where they do not. */
export function valueTypeNotes({ current, valueType }: Build): string[] {
  if (valueType.version === current.version) return [];
  const [type, written] = [`v${valueType.version}`, `v${current.version}`];
  const [added, removed] = [
    unwrittenFields(valueType.schema, current.schema),
    droppedFields(valueType.schema, current.schema),
  ];
  return [
    `Values have the type of ${type}, and \`encode\` throws on those that ${written} cannot hold exactly.`,
    ...(added.length > 0 ? [`Fields that ${written} lacks must keep their defaults: ${added.join(", ")}.`] : []),
    ...(removed.length > 0
      ? [`Fields that ${type} lacks are not read, and are written as their defaults: ${removed.join(", ")}.`]
      : []),
  ];
}
