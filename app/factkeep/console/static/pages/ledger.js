// Every change to the project, with who made it and why.

import { at, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { filterBar } from "../lib/filters.js";
import { ago, moment, words } from "../lib/format.js";
import { button, by, card, empty, facts, heading, meta, pagedList, said, select } from "../lib/parts.js";
import { link } from "../lib/route.js";
import { showReceipt } from "./review/plan.js";

const KINDS = {
  belief: ["asserted", "settled", "retracted", "restored", "refiled"],
  plan: ["applied"],
  dispute: ["both_true"],
  doubt: ["raised", "closed"],
  obligation: ["opened", "closed"],
  approval: ["held", "approved", "denied", "used", "sent_back"],
  policy: ["changed"],
  source: ["changed"],
  project: ["created", "changed"],
  key: ["created", "changed", "revoked"],
  token: ["created", "revoked"],
  agent_token: ["issued", "revoked"],
  user: ["probing", "erased"],
};
const ORDERS = [
  ["", "Newest first"],
  ["oldest", "Oldest first"],
];

const titled = (kind) => words(kind.replace(".", " "));

export async function ledgerPage({ query }) {
  const known = Object.entries(KINDS).flatMap(([thing, events]) => events.map((event) => `${thing}.${event}`));
  const kinds = [...new Set([...known, query.kind].filter(Boolean))].map((kind) => [kind, titled(kind)]);
  const controls = [
    select({ name: "kind", "aria-label": "Kind" }, [["", "Any kind"], ...kinds], query.kind),
    select({ name: "order", "aria-label": "Order" }, ORDERS, query.order),
  ];
  const load = (cursor) => get("/ledger", { order: "newest", ...query, cursor, limit: 50 });
  return [
    heading("Ledger", "Every change, with who made it and why. No entry can be altered."),
    filterBar("ledger", query, controls, { belief_id: () => "About one belief" }),
    card(null, await pagedList(load, row, empty("No entry matches", "Try fewer filters."))),
  ];
}

function row({ seq, at: when, kind, actor, reason, data, belief_id, hash, previous, user_id }) {
  const subject = data?.said ?? data?.standing?.status ?? data?.name ?? data?.label ?? data?.tool;
  const receipt = async () => showReceipt(await get(at`/receipts/${data.plan_id}`));
  const hashes = { Hash: h("code", hash), Previous: h("code", previous) };
  const whole = [
    facts({ Time: moment(when), "Opaque user id": user_id && h("code", user_id), ...hashes }),
    data && h("pre", said(JSON.stringify(data, null, 2))),
  ];
  return h(
    ".row.entry-row",
    h("code.muted", `${seq}`),
    h(
      ".grow",
      h("strong", titled(kind)),
      subject && [": ", said(subject)],
      h("p.muted", data ? said(reason) : "Its text was erased with its user."),
      meta(
        actor && by(actor),
        ago(when),
        belief_id && data && h("a", { href: link("beliefs", { id: belief_id }) }, "The belief"),
      ),
      h("details", h("summary", h("small", "The whole entry")), h(".stack", whole)),
    ),
    kind === "plan.applied" && data && button("Receipt", receipt),
  );
}
