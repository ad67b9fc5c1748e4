// Differences between two policies, as JSON merge patches.

const isObject = (value) => value != null && typeof value === "object" && !Array.isArray(value);
const own = (object, name) => (isObject(object) && Object.hasOwn(object, name) ? object[name] : null);

/** Each field that differs, as { path, from, to }. An entry that was added or removed is one change. */
export function changes(from, to, path = []) {
  if (!isObject(from) || !isObject(to)) return JSON.stringify(from) === JSON.stringify(to) ? [] : [{ path, from, to }];
  const names = new Set([...Object.keys(from), ...Object.keys(to)]);
  return [...names].flatMap((name) => changes(own(from, name), own(to, name), [...path, name]));
}

/** A copy of the document with the changes made. On an empty document, that is their merge patch. */
export const applied = (document, made) => made.reduce((result, { path, to }) => withValue(result, path, to), document);

function withValue(document, [name, ...rest], value) {
  return { ...document, [name]: rest.length ? withValue(own(document, name), rest, value) : value };
}

/** Whether two changes are to one field, or one is inside the other, and they disagree. */
export function clash(one, other) {
  const overlap = one.path.every((name, depth) => depth >= other.path.length || name === other.path[depth]);
  return overlap && (one.path.length !== other.path.length || changes(one.to, other.to).length > 0);
}
