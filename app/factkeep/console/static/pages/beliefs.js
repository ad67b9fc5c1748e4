import { download, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { filterBar, searchBox, timeBox } from "../lib/filters.js";
import { moment } from "../lib/format.js";
import { banner, beliefRow, button, card, empty, heading, pagedList, select, toast, writes } from "../lib/parts.js";
import { go, link } from "../lib/route.js";
import { addBelief } from "./beliefs/add.js";
import { importBeliefs } from "./beliefs/import.js";

const STATUSES = "current scheduled disputed attributed declined superseded retracted expired quarantined".split(" ");

export async function beliefsPage({ query }) {
  // The past is rebuilt from the ledger, which cannot be searched by words or status.
  const isPast = Boolean(query.at);
  const controls = [
    !isPast && searchBox("q", "Words or a handle", query),
    searchBox("user", "User", query),
    !isPast && select({ name: "status", "aria-label": "Status" }, [["", "Any status"], ...STATUSES], query.status),
    timeBox("at", "As at", query),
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
  const load = (cursor) => get(isPast ? "/believed" : "/beliefs", { ...query, cursor, limit: 50, order: "newest" });
  const isFuture = new Date(query.at) > Date.now();
  const importing = () => importBeliefs(() => go("beliefs"));
  return [
    heading(
      "Beliefs",
      "What Factkeep holds replies to, and where each came from.",
      !isPast && [
        button("Export CSV", () => exportBeliefs(query, "csv")),
        button("Export JSONL", () => exportBeliefs(query, "jsonl")),
      ],
      writes(button("Import", importing)),
      writes(button("Add belief", addBelief, ".primary")),
    ),
    filterBar("beliefs", query, controls),
    isPast &&
      banner(
        "note",
        isFuture ? "“As at” must be a time in the past. " : `All that was current on ${moment(query.at)}. `,
        h("a", { href: link("beliefs") }, "Back to now"),
      ),
    !isFuture && card(null, await pagedList(load, beliefRow, whenEmpty)),
  ];
}

async function exportBeliefs({ user, status, q }, format) {
  await download("/beliefs/export", { format, user, status }, `beliefs.${format}`);
  const which = status ? `are ${status}` : "still stand";
  toast(`Exported the beliefs${user ? " of this user" : ""} that ${which}${q ? ", whatever their words" : ""}.`);
}
