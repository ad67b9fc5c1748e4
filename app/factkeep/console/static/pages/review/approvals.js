// Calls to irreversible tools that wait for approval, and what became of earlier ones.

import { at, get, post } from "../../lib/api.js";
import { askReason } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { ago } from "../../lib/format.js";
import { badge, button, by, card, empty, meta, pagedList, said, writes } from "../../lib/parts.js";
import { link } from "../../lib/route.js";

export async function approvalsPanel() {
  const advice =
    "Mark a tool as irreversible in the policy. A call to it then waits here if its arguments are not well grounded.";
  const whenEmpty = card(
    null,
    empty("No held calls", advice, h("a.button", { href: link("policy") }, "Open the policy")),
  );
  const load = (query) => (cursor) => get("/approvals", { ...query, cursor, limit: 20 });
  const [waiting, past] = await Promise.all([
    pagedList(load({ status: "pending" }), heldCall, whenEmpty, ".cards"),
    pagedList(load({ past: true, order: "newest" }), pastCall),
  ]);
  return [waiting, past && card("Earlier calls", past)];
}

/** Invisible characters are spelt out, since they can hide or reorder what is being approved. */
const withNothingHidden = (text) => text.replace(/\p{Cf}/gu, (each) => `\\u{${each.codePointAt(0).toString(16)}}`);
const argumentsOf = (call) => h("pre", said(withNothingHidden(call.arguments)));
const seeExchange = ({ exchange_id }) => h("a", { href: link("exchanges", { id: exchange_id }) }, "See the exchange");

function decide(call, verb, effect, options) {
  askReason({
    about: [h("p", effect), h("p", h("code", said(call.tool))), argumentsOf(call)],
    send: (body) => post(at`/approvals/${call.id}/${verb}`, body),
    danger: verb === "deny",
    ...options,
  });
}

const approve = (call) =>
  decide(call, "approve", "The app gets this call once, on its next request in the conversation.", {
    title: "Approve this call",
    action: "Approve",
    required: false,
    done: "The call is approved.",
  });

const deny = (call) =>
  decide(call, "deny", "The app does not get this call. A denial cannot be undone.", {
    title: "Deny this call",
    action: "Deny",
    done: "The call is denied.",
  });

const takeBack = (call) =>
  decide(call, "deny", "Unless the app has fetched this call by now, it is denied.", {
    title: "Take back the approval",
    action: "Take back",
    done: "The approval is taken back.",
  });

function heldCall(call) {
  const { tool, reasons, user, created_at, expires_at } = call;
  return card(
    [
      tool,
      h(
        ".actions",
        writes(button("Deny", () => deny(call))),
        writes(button("Approve", () => approve(call), ".primary")),
      ),
    ],
    h(
      ".sides",
      h(".side.evidence", h("h4", "Arguments"), argumentsOf(call)),
      h(
        ".side",
        h("h4", "Why it was held"),
        h(
          "ul.reasons",
          reasons.map((reason) => h("li", said(reason))),
        ),
      ),
    ),
    meta(["Held ", ago(created_at)], ["expires ", ago(expires_at)], user && ["for ", said(user)], seeExchange(call)),
  );
}

function pastCall(call) {
  const { tool, status, user, created_at, expires_at, decided_at, decided_by, decided_why } = call;
  return h(
    ".row.exchange",
    badge(status),
    h(
      ".grow",
      h("code", said(`${tool} ${withNothingHidden(call.arguments)}`)),
      decided_why && h("p", said(decided_why)),
      meta(
        decided_at
          ? [status === "denied" ? "Denied " : "Approved ", ago(decided_at), " ", by(decided_by)]
          : ["Held ", ago(created_at), ", and never decided"],
        status === "approved" && ["not used yet; expires ", ago(expires_at)],
        user && ["for ", said(user)],
        seeExchange(call),
      ),
    ),
    status === "approved" && writes(button("Take back", () => takeBack(call))),
  );
}
