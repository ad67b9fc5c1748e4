import { download, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { filterBar, searchBox } from "../lib/filters.js";
import { beliefRow, button, card, empty, heading, pagedList, select, toast, writes } from "../lib/parts.js";
import { link } from "../lib/route.js";
import { addBelief } from "./beliefs/add.js";
import { importBeliefs } from "./beliefs/import.js";

const STATUSES = "current scheduled disputed attributed declined superseded retracted expired quarantined".split(" ");

export async function beliefsPage({ query }) {
  const controls = [
    searchBox("q", "Search beliefs", query),
    searchBox("user", "User", query),
    select({ name: "status", "aria-label": "Status" }, [["", "Any status"], ...STATUSES], query.status),
  ];
  const whenEmpty = Object.keys(query).length
    ? empty(
        "No belief matches",
        "Try fewer words or filters.",
        h("a.button", { href: link("beliefs") }, "Clear the filters"),
      )
    : empty(
        "No beliefs yet",
        "Add a fact that replies must not contradict, or import a file of them. Factkeep also learns from traffic.",
        writes(button("Add the first belief", addBelief)),
      );
  const load = (cursor) => get("/beliefs", { ...query, cursor, limit: 50, order: "newest" });
  return [
    heading(
      "Beliefs",
      "What Factkeep holds replies to, and where each came from.",
      button("Export CSV", () => exportBeliefs(query)),
      writes(button("Import", importBeliefs)),
      writes(button("Add belief", addBelief, ".primary")),
    ),
    filterBar("beliefs", query, controls),
    card(null, await pagedList(load, beliefRow, whenEmpty)),
  ];
}

async function exportBeliefs({ user, status, q }) {
  await download("/beliefs/export", { format: "csv", user, status }, "beliefs.csv");
  const which = status ? `are ${status}` : "still stand";
  toast(`Exported the beliefs${user ? " of this user" : ""} that ${which}${q ? ", whatever their words" : ""}.`);
}
