// Why does it believe that? One belief, with its sources, rivals and uses.

import { at, get, post } from "../lib/api.js";
import { askReason } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { ago, count, day, moment, words } from "../lib/format.js";
import {
  backTo,
  badge,
  banner,
  beliefRow,
  button,
  by,
  card,
  facts,
  heading,
  meta,
  provenance,
  reference,
  said,
  writes,
} from "../lib/parts.js";
import { link } from "../lib/route.js";
import { previewPlan } from "./review/plan.js";

const STATUSES = {
  current: "Adopted and in force.",
  scheduled: "It comes into force at a later date.",
  attributed: "On record as someone's word, and not adopted.",
  declined: "It lost to a stronger or later belief.",
  superseded: "A stronger or later belief replaced it.",
  disputed: "Tied with a rival. Neither blocks a reply until that is decided.",
  retracted: "Withdrawn as wrong.",
  expired: "It is past its end.",
  quarantined: "Kept, but never used.",
};
const USES = {
  finding: "Evidence against a reply",
  relied_on: "A reply relied on it",
  injected: "Injected into a request",
};
const REVIEWS = {
  raised: "Put up for review",
  settled: "Review closed",
  dismissed: "Review dismissed",
  refiled: "Its rivals changed",
};
const DECISIONS = {
  restored: "Restored",
  adopted: "Adopted",
  rival_adopted: "A rival was adopted",
  both_true: "Ruled true beside its rival",
};
const NOT_ADOPTABLE = ["current", "scheduled", "retracted"];
const USES_SHOWN = 5;
const RIVALS_DATED = 5;

export async function beliefPage({ id }) {
  const why = await get(at`/beliefs/${id}/why`);
  const { belief, rivals, derived, doubts } = why;
  const latestRivals = await Promise.all(rivals.slice(-RIVALS_DATED).map((each) => get(at`/beliefs/${each.id}`)));
  const others = (title, beliefs) =>
    card(
      title,
      h(
        "ul.rows",
        beliefs.map((each) => h("li", beliefRow(each))),
      ),
    );
  return [
    backTo("beliefs"),
    heading(
      said(belief.statement),
      [badge(belief.status), " ", belief.reason ? said(belief.reason) : STATUSES[belief.status]],
      belief.status === "disputed" &&
        h("a.button", { href: link("review", { id: "disputes" }) }, "Resolve the dispute"),
      !NOT_ADOPTABLE.includes(belief.status) && writes(button("Adopt", () => adopt(belief))),
      writes(
        belief.status === "retracted"
          ? button("Restore", () => restore(belief, rivals))
          : button("Retract", () => retract(belief)),
      ),
    ),
    doubts.length > 0 &&
      banner(
        "note",
        `${count(doubts.length, "thing")} to verify about this belief. `,
        h("a", { href: link("review", { id: "doubts" }) }, "Review"),
      ),
    h(
      ".columns.aside",
      timeline(why, latestRivals),
      h(
        ".stack",
        rivals.length
          ? others(["Rivals", why.is_joined && writes(button("Not a rival", () => separate(belief)))], rivals)
          : card("Rivals", h("p.muted", "No other value is on record.")),
        belief.hypothesis && hypothesisCard(belief.hypothesis),
        derived.length > 0 && others("Derived from it", derived),
        details(belief),
      ),
    ),
  ];
}

function hypothesisCard({ choice, reason, candidates, model }) {
  return card(
    "Why would they say that?",
    h("p", h("strong", words(choice)), ". ", said(reason)),
    facts(Object.fromEntries(Object.entries(candidates).map(([name, text]) => [words(name), said(text)]))),
    h("small", "A guess by ", said(model), ". It is never evidence."),
  );
}

function timeline({ belief, assertions, changes, reviews, decisions, exchanges }, rivals) {
  // Most uses only inject it. Those in which it decided something say more, so they are chosen first.
  const isTelling = ({ used }) => used.some((name) => name !== "injected");
  const uses = exchanges.toSorted((one, other) => isTelling(other) - isTelling(one)).slice(0, USES_SHOWN);
  const events = [
    ...assertions.filter(({ is_ruling }) => !is_ruling).map((each) => [each.asserted_at, "asserted", assertion(each)]),
    ...decisions.map((each) => [each.at, "asserted", decision(each)]),
    ...changes.map((each) => [each.at, each.status, explained(`Became ${each.status}`, each)]),
    ...reviews.map((each) => [each.at, each.event, explained(REVIEWS[each.event], each)]),
    ...rivals.map((each) => [each.created_at, "rival", rival(each)]),
    ...uses.map((each) => [each.at, isTelling(each) ? each.verdict : "injected", use(each)]),
  ];
  // Reversed first, so that of two events in one instant the later stays on top.
  events.reverse().sort(([one], [other]) => new Date(other) - new Date(one));
  const item = ([when, tone, content]) => h("li", { "data-tone": tone }, h(".grow", content), h("small", ago(when)));
  const all = h("a", { href: link("exchanges", { query: { belief_id: belief.id } }) }, "All its exchanges");
  const entries = h("a", { href: link("ledger", { query: { belief_id: belief.id } }) }, "Its ledger entries");
  return card(
    ["Timeline", h(".actions.links", uses.length > 0 && all, entries)],
    h("ol.timeline", events.map(item)),
    exchanges.length > USES_SHOWN && h("small", `Only ${USES_SHOWN} recent uses are shown.`),
  );
}

const explained = (title, { reason, actor }, ...more) => [
  h("strong", title),
  h("p", said(reason)),
  meta(by(actor), ...more),
];

function decision(each) {
  const rival =
    each.event === "rival_adopted" && h("a", { href: link("beliefs", { id: each.belief_id }) }, "The rival");
  return explained(DECISIONS[each.event], each, rival);
}

function separate({ id, statement }) {
  askReason({
    title: "Not a rival",
    about: [
      h("blockquote", said(statement)),
      h("p.muted", "It is no longer weighed against the beliefs that were matched with it in other words."),
    ],
    action: "Separate them",
    send: (body) => post(at`/beliefs/${id}/separate`, body),
    done: "They are separate.",
  });
}

function rival({ id, statement, ...rest }) {
  return [
    h("strong", "A rival was recorded"),
    h("p", said(statement)),
    meta(h("a", { href: link("beliefs", { id }) }, rest.handle), provenance(rest)),
  ];
}

function assertion(each) {
  return [
    h("strong", "Asserted by ", provenance(each)),
    meta(
      each.speaker && by(each.speaker),
      each.as_of && `as of ${day(each.as_of)}`,
      each.valid_until && `until ${day(each.valid_until)}`,
      each.reference && reference(each.reference),
      each.exchange_id && h("a", { href: link("exchanges", { id: each.exchange_id }) }, "in this exchange"),
      ...each.derived_from.map((id) => h("a", { href: link("beliefs", { id }) }, "derived from this belief")),
      each.retracted && "since retracted",
      each.quarantine && ["quarantined: ", said(each.quarantine)],
    ),
  ];
}

function use({ id, verdict, used }) {
  const how = Object.keys(USES).find((name) => used.includes(name));
  return [
    h("a", { href: link("exchanges", { id }) }, USES[how] ?? "Weighed in an exchange"),
    meta(`verdict: ${verdict}`),
  ];
}

function details(belief) {
  const text = (value) => value && said(value);
  return card(
    "Details",
    facts({
      Handle: h("code", belief.handle),
      Source: provenance(belief),
      Reference: belief.reference && reference(belief.reference),
      "Holds for": belief.user ? said(belief.user) : "The whole project",
      Conversation: text(belief.conversation),
      Subject: text(belief.subject),
      Attribute: text(belief.attribute),
      Value: text(belief.value),
      "True from": belief.as_of && day(belief.as_of),
      "True until": belief.valid_until && day(belief.valid_until),
      Internal: belief.internal && "Never injected or quoted",
      Asserted: count(belief.times_asserted, "time"),
      Recorded: moment(belief.created_at),
    }),
  );
}

function retract({ id, handle }) {
  return previewPlan([{ belief_id: id, do: "retract" }], {
    title: `Retract ${handle}`,
    about: "You can restore it later.",
    action: "Retract",
    danger: true,
    required: true,
    done: `${handle} is retracted.`,
  });
}

function adopt({ id, handle }) {
  const options = { title: `Adopt ${handle}`, action: "Adopt", required: true, done: `${handle} is current.` };
  return previewPlan([{ belief_id: id, do: "adopt" }], options);
}

function restore(belief, rivals) {
  const standing = rivals.filter(({ status }) => status === "current");
  askReason({
    title: `Restore ${belief.handle}`,
    about: [
      h("blockquote", said(belief.statement)),
      h("p.muted", `It is weighed against its rivals again${standing.length ? ", and may replace:" : "."}`),
      standing.map(({ statement }) => h("blockquote", said(statement))),
    ],
    action: "Restore",
    send: (body) => post(at`/beliefs/${belief.id}/restore`, body),
    done: `${belief.handle} is restored.`,
  });
}
