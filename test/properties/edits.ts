// What people do to a schema from one version to the next, safe or not. Each edit changes the graph in place.
import { fullNameOf, union } from "./types.js";

const PROMOTED = {
  int: ["long", "float", "double"],
  long: ["float", "double"],
  float: ["double"],
  string: ["bytes"],
  bytes: ["string"],
};

/** Every type that is in use, and every place that holds one, as [holder, key]. */
function survey(top) {
  const [types, places] = [new Set(), []];
  const visit = (holder, key) => {
    const type = holder[key];
    places.push([holder, key]);
    if (types.has(type)) return;
    types.add(type);
    for (const field of type.fields ?? []) if (!/^f\d\d/.test(field.name)) visit(field, "type");
    type.branches
      ?.slice(-5)
      .forEach((_, index, last) => visit(type.branches, type.branches.length - last.length + index));
    for (const inner of ["items", "values"]) if (type[inner]) visit(type, inner);
  };
  visit(top, "root");
  return { types: [...types], places };
}

const insert = (genes, items, item) => items.splice(genes.below(items.length + 1), 0, item);
const remove = (genes, items) => items.splice(genes.below(items.length), 1)[0];
const move = (genes, items) => items.length > 0 && insert(genes, items, remove(genes, items));

/** Each is [what it applies to, the change]. */
function editsOf(genes, types) {
  const onField = (change) => [
    "record",
    (record) => record.fields.length > 0 && change(genes.pick(record.fields), record),
  ];
  const rename = (type, names) => {
    if (genes.oneIn(2)) type.aliases = [...type.aliases, type.namespace ? fullNameOf(type) : `.${type.name}`];
    Object.assign(type, names);
    // Most branches of a wide union are not listed, and the new name must count as taken.
    if (!types.named.includes(type)) types.named.push(type);
  };
  /** A copy in another namespace, which may or may not fit, so that a union can hold two of one short name. */
  const namesake = (type) => {
    const copy = { ...type, namespace: `copy${types.named.length}` };
    types.named.push(copy);
    if (type.fields) copy.fields = type.fields.map((field) => ({ ...field }));
    if (type.symbols) copy.symbols = [...type.symbols];
    if (genes.oneIn(2)) return copy;
    if (type.fields) insert(genes, copy.fields, types.field(genes, copy, 0));
    else if (type.symbols) Object.assign(copy, { symbols: type.symbols.slice(1), default: undefined });
    else Object.assign(copy, types.fixedForm(genes));
    return copy;
  };
  return [
    [
      "record",
      (record) => insert(genes, record.fields, { ...types.field(genes, record, 2), default: types.default(genes) }),
    ],
    ["record", (record) => insert(genes, record.fields, types.field(genes, record, 1))],
    ["record", (record) => remove(genes, record.fields)],
    ["record", (record) => move(genes, record.fields)],
    onField((field) => (field.default = genes.oneIn(2) ? types.default(genes) : undefined)),
    onField((field, record) => (field.name = types.fieldName(genes, record))),
    onField((field, record) =>
      Object.assign(field, { name: types.fieldName(genes, record), aliases: [field.name, ...field.aliases] }),
    ),
    onField((field, record) =>
      insert(genes, record.fields, { ...field, name: types.fieldName(genes, record), aliases: [field.name] }),
    ),
    ["enum", (type) => insert(genes, type.symbols, types.symbol(genes, type))],
    ["enum", (type) => remove(genes, type.symbols) === type.default && (type.default = undefined)],
    ["enum", (type) => move(genes, type.symbols)],
    ["enum", (type) => (type.default = type.default ? undefined : genes.pick(type.symbols))],
    ["fixed", (type) => Object.assign(type, types.fixedForm(genes))],
    ["union", (type) => insert(genes, type.branches, types.any(genes, 1))],
    ["union", (type) => remove(genes, type.branches)],
    ["union", (type) => move(genes, type.branches)],
    ["named", (type) => rename(type, types.typeName(genes))],
    ["named", (type) => rename(type, types.typeName(genes, type.name))],
    ["named place", (type) => union(namesake(type), genes.oneIn(2) ? type : namesake(type))],
    ["number or text place", (type) => ({ type: genes.pick(PROMOTED[type.type]) })],
    [
      "number or text place",
      (type) => union(...genes.times(2, () => ({ type: genes.pick(PROMOTED[type.type]) })), types.scalar(genes)),
    ],
    ["number or text place", () => types.scalar(genes)],
    ["decimal place", (type) => ({ ...type, ...genes.pick([{ scale: 1 }, { precision: 5 }]) })],
    [
      "collection place",
      ({ items, values }) => (items ? { type: "map", values: items } : { type: "array", items: values }),
    ],
    ["place", () => types.any(genes, 1)],
    ["place", (type) => union({ type: "null" }, type)],
    ["place", (type) => union(type, types.any(genes, 1))],
    ["union place", (type) => genes.pick(type.branches) ?? type],
  ];
}

const KINDS = {
  "": () => true,
  named: (type) => type.name !== undefined,
  "number or text": (type) => type.type in PROMOTED,
  collection: (type) => type.type === "array" || type.type === "map",
  decimal: (type) => type.type === "bytes" && type.logicalType === "decimal",
};

/** `top.root` is the schema. An edit of a "place" returns the type that goes there. */
export function edit(top, types, genes) {
  const { types: used, places } = survey(top);
  const possible = editsOf(genes, types).flatMap(([target, change]) => {
    const kind = target.replace(/ ?place$/, "");
    const applies = KINDS[kind] ?? ((type) => type.type === kind);
    const actions = target.endsWith("place")
      ? places
          .filter(([holder, key]) => applies(holder[key]))
          .map(
            ([holder, key]) =>
              () =>
                (holder[key] = change(holder[key])),
          )
      : used.filter(applies).map((type) => () => change(type));
    return actions.length > 0 ? [actions] : [];
  });
  genes.pick(genes.pick(possible))();
}
