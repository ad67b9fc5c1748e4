// Beliefs that are tied, each with where it came from.

import { at, get, post } from "../../lib/api.js";
import { askReason } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { ago, day } from "../../lib/format.js";
import { button, card, empty, meta, pagedList, provenance, reference, said, writes } from "../../lib/parts.js";
import { link } from "../../lib/route.js";
import { previewPlan } from "./plan.js";

const ASSERTIONS_SHOWN = 3;

export function disputesPanel() {
  const advice = "When equally reliable sources disagree and no date decides, both sides wait here.";
  return pagedList(
    (cursor) => get("/disputes", { cursor, limit: 20 }),
    dispute,
    card(null, empty("No disputes", advice)),
    ".cards",
  );
}

function dispute({ id, user, sides }) {
  const bothTrue = () =>
    askReason({
      title: "They do not conflict",
      about: [
        sides.map(({ statement }) => h("blockquote", said(statement))),
        h("p.muted", "Each of these becomes current."),
      ],
      action: "Make them current",
      send: (body) => post(at`/disputes/${id}/both-true`, body),
      done: "The dispute is closed.",
    });
  return card(
    ["Which is true?", writes(button(sides.length > 2 ? "All are true" : "Both are true", bothTrue))],
    h(".sides", sides.map(side)),
    meta(user ? ["For ", said(user)] : "For the whole project", "until this is decided, no side blocks a reply"),
  );
}

function side({ id, handle, statement, assertions }) {
  const decide = (verb) => () => previewPlan([{ belief_id: id, do: verb }]);
  const asserted = (each) =>
    meta(
      provenance(each),
      each.as_of && `as of ${day(each.as_of)}`,
      ago(each.asserted_at),
      each.reference && reference(each.reference),
    );
  return h(
    ".side",
    { role: "group", "aria-label": handle },
    h("h4", h("a", { href: link("beliefs", { id }) }, h("code", handle))),
    h("p", said(statement)),
    assertions
      .filter(({ retracted }) => !retracted)
      .slice(-ASSERTIONS_SHOWN)
      .map(asserted),
    h(".actions", writes(button("Adopt", decide("adopt"))), writes(button("Retract", decide("retract"), ".quiet"))),
  );
}
