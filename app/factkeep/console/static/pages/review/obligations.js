// Promises that reached a caller, and questions that a reply put off.

import { at, get, post } from "../../lib/api.js";
import { askReason } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { segments } from "../../lib/filters.js";
import { ago, words } from "../../lib/format.js";
import { button, card, empty, meta, pagedList, said, writes } from "../../lib/parts.js";
import { link } from "../../lib/route.js";

const STATUSES = [
  ["", "Open"],
  ["closed", "Closed"],
];

export async function obligationsPanel(route) {
  const { status } = route.query;
  const advice = "When a reply promises something or puts a question off, the model is reminded until it is closed.";
  const load = (cursor) => get("/obligations", { ...route.query, cursor, limit: 50, order: status && "newest" });
  return [
    segments("Status", route, "status", STATUSES),
    card(null, await pagedList(load, row, empty(`No ${status ?? "open"} obligations`, advice))),
  ];
}

function row({ id, kind, text, status, user, exchange_id, raised_at, closed_at, closed_reason }) {
  const close = () =>
    askReason({
      title: "Close this obligation",
      about: [h("blockquote", said(text)), h("p.muted", "The model is no longer reminded of it.")],
      action: "Close it",
      send: (body) => post(at`/obligations/${id}/close`, body),
      done: "The obligation is closed.",
    });
  return h(
    ".row",
    h(
      ".grow",
      h("strong", said(text)),
      closed_reason && h("p", said(closed_reason)),
      meta(
        words(kind),
        ago(raised_at),
        user && ["to ", said(user)],
        closed_at && ["closed ", ago(closed_at)],
        exchange_id && h("a", { href: link("exchanges", { id: exchange_id }) }, "The exchange"),
      ),
    ),
    status === "open" && writes(button("Close", close)),
  );
}
