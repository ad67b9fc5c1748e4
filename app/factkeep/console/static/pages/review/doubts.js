// Things to verify: what was relied on, but is weak.

import { at, get, post } from "../../lib/api.js";
import { askReason, dialog } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { ago, count, words } from "../../lib/format.js";
import { banner, button, card, empty, field, meta, pagedList, said, toast, writes } from "../../lib/parts.js";
import { link, refresh } from "../../lib/route.js";

export async function doubtsPanel() {
  const advice =
    "A belief appears here when users, newer evidence or another belief disagree with it, or when it is old or weak.";
  const { pending } = await get("/rival-search");
  return h(
    ".stack",
    pending > 0 && banner("note", `Still searching ${count(pending, "belief")} for rivals in other words.`),
    card(
      null,
      await pagedList((cursor) => get("/doubts", { cursor, limit: 50 }), doubt, empty("Nothing to verify", advice)),
    ),
  );
}

function adopt({ id, statement, rival_id, rival_statement }) {
  dialog({
    title: "Adopt the rival",
    action: "Adopt",
    content: [
      h("p.muted", "This stops being current:"),
      h("blockquote", said(statement)),
      rival_id
        ? [h("p.muted", "This takes its place:"), h("blockquote", said(rival_statement))]
        : field("What is true", h("textarea", { name: "statement", required: true, rows: 2, value: rival_statement })),
      field("Reason", h("input", { name: "reason", required: true, autofocus: true }), "Kept in the ledger."),
    ],
    async submit(body) {
      await post(at`/doubts/${id}/adopt`, body);
      toast("Adopted.");
      refresh();
    },
  });
}

function doubt(item) {
  const { id, kind, statement, reason, user, belief_id, rival_id, rival_statement, exchange_id, raised_at } = item;
  const decide = (verb, action, effect, done) => () =>
    askReason({
      title: action,
      about: [h("blockquote", said(statement)), h("p.muted", effect)],
      action,
      send: (body) => post(at`/doubts/${id}/${verb}`, body),
      done,
    });
  const isPair = kind === "rival";
  const confirm = decide("confirm", "Confirm", `It stays current${isPair ? ", and its rival does not" : ""}.`, "Confirmed.");
  const leave = isPair ? "Both are true" : "Dismiss";
  const dismiss = decide("dismiss", leave, "No belief changes, and the same evidence does not raise this again.", "Closed.");
  const see = (page, target, text) => target && h("a", { href: link(page, { id: target }) }, text);
  return h(
    ".row",
    h(
      ".grow",
      h("strong", said(statement)),
      isPair && h("p", "Against: ", h("strong", said(rival_statement))),
      item.reports.map((each) => h("p", `${count(each.users, "user")} reported: `, said(each.statement))),
      !item.reports.length && h("p", said(reason)),
      meta(
        words(kind),
        ago(raised_at),
        user && ["for ", said(user)],
        see("beliefs", belief_id, "The belief"),
        see("beliefs", rival_id, "Its rival"),
        see("exchanges", exchange_id, "The exchange"),
      ),
    ),
    h(
      ".actions",
      belief_id && writes(button("Confirm", confirm)),
      belief_id && rival_statement && writes(button("Adopt the rival", () => adopt(item))),
      writes(button(leave, dismiss, ".quiet")),
    ),
  );
}
