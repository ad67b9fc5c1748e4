// Calls to the admin API.

import { h } from "./dom.js";
import { session, wasSignedOutElsewhere } from "./session.js";

export class Refusal extends Error {
  constructor(message, { status = 0, code, param } = {}) {
    super(message);
    Object.assign(this, { status, code, param });
  }
}

/** A template tag for paths, which escapes every value put into one. */
export const at = (parts, ...values) => String.raw({ raw: parts }, ...values.map(encodeURIComponent));

export function queryString(query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "" && value !== false);
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

// A header holds bytes, and the server reads them as UTF-8.
const asBytes = (text) => String.fromCharCode(...new TextEncoder().encode(text));

export async function callAdmin(method, path, { query, body, headers } = {}) {
  // A tab that was asleep may not have heard of it yet.
  if (wasSignedOutElsewhere()) dispatchEvent(new Event("storage"));
  if (!session.token) throw new Refusal("You are signed out.");
  const actor = session.name ? `${session.name} (console)` : "console";
  const response = await fetch(`admin/v1${path}${queryString(query)}`, {
    method,
    headers: { Authorization: asBytes(`Bearer ${session.token}`), "X-Factkeep-Actor": asBytes(actor), ...headers },
    body: body === undefined || body instanceof Blob ? body : JSON.stringify(body),
    cache: "no-store",
  }).catch(() => {
    throw new Refusal("Factkeep did not answer. Check that it is running, then try again.");
  });
  if (response.ok) return response;
  const { status } = response;
  const { error } = await response.json().catch(() => ({}));
  if (status === 401) dispatchEvent(new Event("unauthorized"));
  throw new Refusal(error?.message ?? `The server answered with status ${status}.`, { ...error, status });
}

/** An action with several steps names its `project`, since the operator may switch to another between them. */
export function call(method, path, { project = session.project, ...options } = {}) {
  return callAdmin(method, at`/projects/${project}` + path, options);
}

export const get = async (path, query) => (await call("GET", path, { query })).json();
export const post = async (path, body, query) => (await call("POST", path, { body, query })).json();

export async function everyProject() {
  const names = [];
  for (let cursor = ""; cursor != null;) {
    const page = await (await callAdmin("GET", "/projects", { query: { cursor } })).json();
    names.push(...page.data.map(({ name }) => name));
    cursor = page.next;
  }
  return names;
}

export async function download(path, query, filename) {
  const address = URL.createObjectURL(await (await call("GET", path, { query })).blob());
  h("a", { href: address, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}
