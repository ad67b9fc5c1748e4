// Things to verify: what was relied on, but is weak.

import { at, get, post } from "../../lib/api.js";
import { askReason, dialog, reasonField } from "../../lib/dialog.js";
import { fill, h } from "../../lib/dom.js";
import { segments } from "../../lib/filters.js";
import { ago, count, words } from "../../lib/format.js";
import { banner, button, card, empty, field, meta, pagedList, said, toast, writes } from "../../lib/parts.js";
import { link, refresh } from "../../lib/route.js";

const STATUSES = [
  ["", "Open"],
  ["settled", "Settled"],
  ["dismissed", "Dismissed"],
];
const POLL_MS = 2000;

export async function doubtsPanel(route) {
  const { status } = route.query;
  const advice =
    "A belief appears here when users, newer evidence or another belief disagree with it, or when it is old or weak.";
  const { pending } = await get("/rival-search");
  const load = (cursor) => get("/doubts", { ...route.query, cursor, limit: 50, order: status && "newest" });
  return [
    pending > 0 && searchProgress(pending),
    segments("Status", route, "status", STATUSES),
    card(null, await pagedList(load, doubt, empty(status ? `None ${status}` : "Nothing to verify", advice))),
  ];
}

function searchProgress(first) {
  const shown = banner("note");
  const show = (pending) => {
    if (!pending) return fill(shown, "The search for rivals has ended. ", button("Show what it found", refresh));
    fill(shown, `Still searching ${count(pending, "belief")} for rivals in other words.`);
    const look = () => get("/rival-search").catch(() => ({ pending }));
    setTimeout(async () => shown.isConnected && show((await look()).pending), POLL_MS);
    return shown;
  };
  return show(first);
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
      reasonField({ autofocus: true }),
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
  const confirm = decide(
    "confirm",
    "Confirm",
    `It stays current${isPair ? ", and its rival does not" : ""}.`,
    "Confirmed.",
  );
  const leave = isPair ? "Both are true" : "Dismiss";
  const dismiss = decide(
    "dismiss",
    leave,
    "No belief changes, and the same evidence does not raise this again.",
    "Closed.",
  );
  const see = (page, target, text) => target && h("a", { href: link(page, { id: target }) }, text);
  return h(
    ".row",
    h(
      ".grow",
      h("strong", said(statement)),
      isPair && h("p", "Against: ", h("strong", said(rival_statement))),
      item.reports.map((each) => h("p", `${count(each.users, "user")} reported: `, said(each.statement))),
      !item.reports.length && h("p", said(reason)),
      item.closed_reason && h("p", "Closed ", ago(item.closed_at), ": ", said(item.closed_reason)),
      meta(
        words(kind),
        ago(raised_at),
        user && ["for ", said(user)],
        see("beliefs", belief_id, "The belief"),
        see("beliefs", rival_id, "Its rival"),
        see("exchanges", exchange_id, "The exchange"),
      ),
    ),
    item.status === "open" &&
      h(
        ".actions",
        belief_id && writes(button("Confirm", confirm)),
        belief_id && rival_statement && writes(button("Adopt the rival", () => adopt(item))),
        writes(button(leave, dismiss, ".quiet")),
      ),
  );
}
