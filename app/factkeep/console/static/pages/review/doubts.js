// Things to verify: what was relied on, but is weak.

import { at, get, post } from "../../lib/api.js";
import { askReason } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { ago, words } from "../../lib/format.js";
import { button, card, empty, meta, pagedList, said, writes } from "../../lib/parts.js";
import { link } from "../../lib/route.js";

export async function doubtsPanel() {
  const advice =
    "A belief appears here when newer evidence challenges it, or when a reply relies on one that is old or weak.";
  return card(
    null,
    await pagedList((cursor) => get("/doubts", { cursor, limit: 50 }), doubt, empty("Nothing to verify", advice)),
  );
}

function doubt({ id, kind, statement, reason, user, belief_id, rival_id, exchange_id, raised_at }) {
  const dismiss = () =>
    askReason({
      title: "Dismiss",
      about: [
        h("blockquote", said(statement)),
        h("p.muted", "No belief changes, and the same evidence does not raise this again."),
      ],
      action: "Dismiss",
      send: (body) => post(at`/doubts/${id}/dismiss`, body),
      done: "Dismissed.",
    });
  const see = (page, target, text) => target && h("a", { href: link(page, { id: target }) }, text);
  return h(
    ".row",
    h(
      ".grow",
      h("strong", said(statement)),
      h("p", said(reason)),
      meta(
        words(kind),
        ago(raised_at),
        user && ["for ", said(user)],
        see("beliefs", belief_id, "The belief"),
        see("beliefs", rival_id, "Its rival"),
        see("exchanges", exchange_id, "The exchange"),
      ),
    ),
    writes(button("Dismiss", dismiss)),
  );
}
