// One exchange: what the model said, what stood against it, and what it had been told.

import { at, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { findingView, markedText, marker, weightiestFirst } from "../lib/findings.js";
import { VERDICTS, causeOf, causes, count, duration, moment, number, words } from "../lib/format.js";
import { backTo, badge, banner, beliefRow, card, facts, heading, said } from "../lib/parts.js";
import { link } from "../lib/route.js";

const GROUNDED = { true: "Yes", false: "No", none: "Nothing to match" };
const BELIEFS_SHOWN = 6;
const MESSAGES_SHOWN = 3;

export async function exchangePage({ id }) {
  const [exchange, { data }] = await Promise.all([get(at`/exchanges/${id}`), get(at`/exchanges/${id}/beliefs`)]);
  const beliefs = new Map(data.map((belief) => [belief.id, belief]));
  const { verdict, findings, unchecked } = exchange;
  const views = weightiestFirst(findings).map((each) =>
    findingView(each, beliefs.get(each.belief_id), markerFor(exchange, findings.indexOf(each))),
  );
  return [
    backTo("exchanges"),
    heading(
      ["Exchange ", badge(verdict)],
      VERDICTS[verdict],
      verdict === "held" && h("a.button", { href: link("review", { id: "approvals" }) }, "Review held calls"),
    ),
    verdict === "failed" && banner("error", exchange.error_message && "The caller was told: ", said(causeOf(exchange))),
    unchecked.length > 0 && banner("note", `A check could not run: ${causes(unchecked)}.`),
    exchange.learning_failed && banner("note", "Some of what this exchange taught could not be stored."),
    h(
      ".columns.aside",
      h(".stack", views.length > 0 && card(count(views.length, "finding"), views), textCard(exchange)),
      h(
        ".stack",
        beliefsCard("Injected beliefs", exchange.injected, beliefs) ??
          card("Injected beliefs", h("p.muted", "None were sent upstream.")),
        beliefsCard("The reply stood on", exchange.stood_on, beliefs),
        beliefsCard("Learned from it", exchange.learned, beliefs),
        judgeCard(exchange),
        details(exchange),
      ),
    ),
  ];
}

function markerFor({ id, marks }, index) {
  const current = marks.find(({ finding }) => finding === index)?.mark;
  return marker("This finding was", at`/exchanges/${id}/findings/${index}/mark`, current);
}

function textCard({ text, findings, verdict }) {
  if (!text) {
    const kept = findings.length
      ? "Only the sentences quoted above were kept."
      : "No text was kept, since there was no finding to quote.";
    const how = [
      "To keep whole conversations, turn on ",
      h("a", { href: link("policy") }, "Keep text"),
      " in the policy.",
    ];
    return card("Conversation", h("p.muted", kept, " ", how));
  }
  const message = (role, content, style = "") => h(`.message${style}`, h("h4", role), h("p", content));
  const asked = text.request.map(({ role, content, tool_calls = [] }) =>
    message(role === "tool" ? "Tool result" : words(role), [
      said(plain(content)),
      tool_calls.map((each) => callView(each.function)),
    ]),
  );
  const earlier = asked.splice(0, Math.max(0, asked.length - MESSAGES_SHOWN));
  const label = verdict === "repaired" ? "The model's second reply" : "The model's reply";
  const replies = text.reply.map((reply, choice) => {
    const marked = markedText(
      reply,
      findings.filter((each) => each.choice === choice),
    );
    const calls = text.calls[choice].map(callView);
    const content = reply || calls.length ? [marked, calls] : h("span.muted", "Empty.");
    return message(text.reply.length > 1 ? `${label}, choice ${choice}` : label, content, ".reply");
  });
  return card(
    "Conversation",
    earlier.length > 0 && h("details", h("summary", count(earlier.length, "earlier message")), h(".stack", earlier)),
    asked,
    replies,
    verdict === "blocked" && h("small", "Checking stops at the first sentence that is blocked."),
  );
}

const plain = (content) =>
  Array.isArray(content)
    ? content
        .map((part) => part.text ?? "[not text]")
        .join("\n")
        .trim()
    : content;
const callView = (call) => h("code.call", said(`${call.name}(${call.arguments})`));

function beliefsCard(title, ids, beliefs) {
  const rows = [...new Set(ids)].filter((id) => beliefs.has(id)).map((id) => h("li", beliefRow(beliefs.get(id))));
  if (!rows.length) return null;
  const rest = rows.splice(BELIEFS_SHOWN);
  return card(
    title,
    h("ul.rows", rows),
    rest.length > 0 && h("details", h("summary", `${rest.length} more`), h("ul.rows", rest)),
  );
}

function judgeCard({ judge }) {
  if (!judge) return null;
  return card(
    "The judge",
    facts({
      Model: said(judge.model),
      Calls: `${judge.calls}${judge.cached ? `, and ${judge.cached} from the cache` : ""}`,
      Tokens: `${number(judge.prompt_tokens)} in, ${number(judge.completion_tokens)} out`,
      Time: duration(judge.ms),
      Cleared: judge.cleared > 0 && count(judge.cleared, "finding"),
      Failures: causes(judge.failures),
    }),
  );
}

function details({ id, at: when, user, conversation, model, route, stream, grounded, added_ms, key_label }) {
  const others = (query, text) => h("a", { href: link("exchanges", { query }) }, said(text));
  return card(
    "Details",
    facts({
      Time: moment(when),
      User: user && others({ user }, user),
      Conversation: conversation && others({ user, conversation }, "All its exchanges"),
      Key: key_label && said(key_label),
      Model: model && said(model),
      Route: [said(route), stream && ", streamed"],
      Grounded: GROUNDED[grounded],
      "Added latency": added_ms != null && duration(added_ms),
      Id: h("code", id),
    }),
  );
}
