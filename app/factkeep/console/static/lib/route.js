// Addresses look like #/project/page/id?filters, so that any view can be bookmarked or sent to a colleague.

import { queryString } from "./api.js";
import { remembered, session } from "./session.js";

export function currentRoute() {
  const [, path, search] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  const [project, page, id] = path.split("/").map(decoded);
  return { project, page: page || "overview", id, query: Object.fromEntries(new URLSearchParams(search)) };
}

function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

export function link(page, { id, query, project = session.project } = {}) {
  return `#/${[project, page, id].filter(Boolean).map(encodeURIComponent).join("/")}${queryString(query)}`;
}

export function go(page, options) {
  const address = link(page, options);
  if (address === location.hash) refresh();
  else location.hash = address;
}

// The filters that each list last had, so that the way back from one of its items finds it as it was left.
export const rememberList = ({ project, page, query }) => remembered("filters").set(`${project}/${page}`, query);
export const linkBack = (page) => link(page, { query: remembered("filters").get(`${session.project}/${page}`) });

export const refresh = () => dispatchEvent(new Event("refresh"));
