// A control for each kind of JSON Schema. An editor is { node, read }, and `read` gives its value.

import { h } from "../../lib/dom.js";
import { CHECKS, withCode, words } from "../../lib/format.js";
import { button, select } from "../../lib/parts.js";

const UNITS = { ms: "ms", s: "seconds" };
const LONG_TEXT = 1000;
let helpTexts = 0;

export const title = (name) => words(name.replace(/_(ms|s)$/, (_, unit) => ` (${UNITS[unit]})`));

/** The schema with its references followed, and "or null" made a flag. */
export function resolved(schema, definitions) {
  const { $ref, anyOf, ...rest } = schema;
  if ($ref) return resolved({ ...definitions[$ref.split("/").pop()], ...rest }, definitions);
  const kinds = anyOf?.filter(({ type }) => type !== "null");
  if (kinds?.length === 1) return resolved({ ...kinds[0], ...rest, nullable: true }, definitions);
  const inner = (each) => (typeof each === "object" ? resolved(each, definitions) : undefined);
  return {
    ...rest,
    items: inner(rest.items),
    entries: inner(Object.values(rest.patternProperties ?? {})[0] ?? rest.additionalProperties),
    properties: rest.properties && Object.entries(rest.properties).map(([name, each]) => [name, inner(each)]),
  };
}

export const isSection = (schema) => Boolean(schema.entries || (schema.properties && !schema.nullable));

export function editor(schema, value, path) {
  if (isSection(schema)) return (schema.entries ? namedEntries : section)(schema, value ?? {}, path);
  const [control, read] = controlFor(schema, value ?? (schema.nullable ? null : schema.default));
  const name = path.at(-1);
  const about = schema.description ?? (path[0] === "checks" && CHECKS[name]);
  const id = `setting-${++helpTexts}`;
  Object.assign(control, { id, name: path.join(".") });
  control.setAttribute("aria-describedby", `${id}-help`);
  const text = h(
    "div",
    h("label", { for: id }, title(name)),
    h("small", { id: `${id}-help` }, about && withCode(about)),
  );
  return { node: h(control.matches("textarea") ? ".setting.long" : ".setting", text, control), read };
}

function controlFor(schema, value) {
  const { type, nullable } = schema;
  const orNull = (control, read) => [control, () => (nullable && control.value === "" ? null : read(control.value))];
  if (schema.enum) {
    const options = schema.enum.map((each) => [JSON.stringify(each), words(String(each))]);
    return orNull(select({}, nullable ? [["", "Not set"], ...options] : options, JSON.stringify(value)), JSON.parse);
  }
  if (type === "boolean" && !nullable) {
    const box = h("input", { type: "checkbox", role: "switch", checked: value });
    return [box, () => box.checked];
  }
  if (type === "integer" || type === "number") {
    const limits = { min: schema.minimum, max: schema.maximum, step: type === "integer" ? 1 : "any" };
    return orNull(h("input", { type: "number", value, required: !nullable, ...limits }), Number);
  }
  if (type === "string") {
    const isLong = schema.maxLength > LONG_TEXT || value?.includes("\n");
    return untouched(
      value,
      orNull(h(isLong ? "textarea" : "input", { value, placeholder: nullable && "Not set" }), String),
    );
  }
  if (type === "array" && schema.items?.type === "string") {
    const lines = h("textarea", { value: value?.join("\n"), placeholder: "One on each line" });
    return untouched(
      value ?? (nullable ? null : []),
      orNull(lines, (text) => text.split("\n").filter((line) => line.trim())),
    );
  }
  return jsonControl(value);
}

/** A text box may normalise what it is given, such as line ends. That must not count as an edit. */
function untouched(value, [control, read]) {
  const shown = control.value;
  return [control, () => (control.value === shown ? (value ?? null) : read())];
}

function jsonControl(value) {
  const box = h("textarea.code", { value: JSON.stringify(value ?? null, null, 2) });
  const read = () => {
    box.setCustomValidity("");
    try {
      return JSON.parse(box.value);
    } catch {
      box.setCustomValidity("This must be valid JSON.");
      return box.value;
    }
  };
  return [box, read];
}

export function section({ properties }, value, path) {
  const editors = properties.map(([name, schema]) => {
    const { node, read } = editor(schema, value[name], [...path, name]);
    return { name, read, node: isSection(schema) ? h("fieldset.entry", h("legend", title(name)), node) : node };
  });
  return {
    node: editors.map(({ node }) => node),
    read: () => Object.fromEntries(editors.map(({ name, read }) => [name, read()])),
  };
}

function namedEntries({ entries: schema }, value, path) {
  const editors = new Map();
  const list = h(".entries");
  const changed = () => list.dispatchEvent(new Event("input", { bubbles: true }));
  const add = (name, given) => {
    const entry = editor(schema, given, [...path, name]);
    const remove = () => {
      editors.delete(name);
      node.remove();
      newName.focus();
      changed();
    };
    const node = h(
      "fieldset.entry",
      { "aria-label": name },
      h("header", h("code", name), button("Remove", remove, ".quiet")),
      entry.node,
    );
    editors.set(name, entry);
    list.append(node);
  };
  const addNamed = () => {
    const name = newName.value.trim();
    if (name && !editors.has(name)) add(name, null);
    newName.value = "";
    changed();
  };
  const onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    addNamed();
  };
  const newName = h("input", { placeholder: "Name", "aria-label": `Name to add to ${path.at(-1)}`, onkeydown });
  for (const [name, given] of Object.entries(value)) if (given != null) add(name, given);
  return {
    node: [list, h(".actions", newName, button("Add", addNamed))],
    read() {
      // A name that is typed counts, whether or not Add was pressed.
      const typed = newName.value.trim();
      const unadded = typed && !editors.has(typed) ? [[typed, editor(schema, null, [...path, typed])]] : [];
      return Object.fromEntries([...editors, ...unadded].map(([name, { read }]) => [name, read()]));
    },
  };
}
