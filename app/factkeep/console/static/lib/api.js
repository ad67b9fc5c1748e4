// Calls to the admin API.

import { h } from "./dom.js";
import { session } from "./session.js";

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

export async function callAdmin(method, path, { query, body, headers } = {}) {
  // A header holds bytes, and the server reads them as UTF-8.
  const token = String.fromCharCode(...new TextEncoder().encode(session.token));
  const response = await fetch(`admin/v1${path}${queryString(query)}`, {
    method,
    headers: { Authorization: `Bearer ${token}`, "X-Factkeep-Actor": "console", ...headers },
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

export async function download(path, query, filename) {
  const address = URL.createObjectURL(await (await call("GET", path, { query })).blob());
  h("a", { href: address, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}
