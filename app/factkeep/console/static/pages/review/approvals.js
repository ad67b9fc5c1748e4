// Calls to irreversible tools that wait for approval.

import { at, get, post } from "../../lib/api.js";
import { dialog } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { ago } from "../../lib/format.js";
import { button, card, empty, meta, pagedList, said, toast, writes } from "../../lib/parts.js";
import { link, refresh } from "../../lib/route.js";

export function approvalsPanel() {
  const advice =
    "Mark a tool as irreversible in the policy. A call to it then waits here if its arguments are not well grounded.";
  const whenEmpty = card(
    null,
    empty("No held calls", advice, h("a.button", { href: link("policy") }, "Open the policy")),
  );
  return pagedList(
    (cursor) => get("/approvals", { status: "pending", cursor, limit: 20 }),
    heldCall,
    whenEmpty,
    ".cards",
  );
}

/** Invisible characters are spelt out, since they can hide or reorder what is being approved. */
const withNothingHidden = (text) => text.replace(/\p{Cf}/gu, (each) => `\\u{${each.codePointAt(0).toString(16)}}`);

function heldCall({ id, tool, arguments: given, reasons, user, exchange_id, created_at, expires_at }) {
  const shown = () => h("pre", said(withNothingHidden(given)));
  const decide = async (verb, done) => {
    await post(at`/approvals/${id}/${verb}`, {});
    toast(done);
    refresh();
  };
  const approve = () =>
    dialog({
      title: "Approve this call",
      action: "Approve",
      content: [
        h("p", "The app gets this call to ", h("code", said(tool)), " once, on its next request in the conversation."),
        shown(),
      ],
      submit: () => decide("approve", "The call is approved."),
    });
  return card(
    [
      tool,
      h(
        ".actions",
        writes(button("Deny", () => decide("deny", "The call is denied."))),
        writes(button("Approve", approve, ".primary")),
      ),
    ],
    h(
      ".sides",
      h(".side.evidence", h("h4", "Arguments"), shown()),
      h(
        ".side",
        h("h4", "Why it was held"),
        h(
          "ul.reasons",
          reasons.map((reason) => h("li", said(reason))),
        ),
      ),
    ),
    meta(
      ["Held ", ago(created_at)],
      ["expires ", ago(expires_at)],
      user && ["for ", said(user)],
      h("a", { href: link("exchanges", { id: exchange_id }) }, "See the exchange"),
    ),
  );
}
