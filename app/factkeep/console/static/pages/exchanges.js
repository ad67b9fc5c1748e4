import { download, get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { filterBar, searchBox, timeBox } from "../lib/filters.js";
import { ACTIONS, CHECKS, VERDICTS, ago, causeOf, causes, count, duration, words } from "../lib/format.js";
import { weightiestFirst } from "../lib/findings.js";
import { badge, button, card, empty, heading, meta, pagedList, said, select } from "../lib/parts.js";
import { link } from "../lib/route.js";

const MARKS = [
  ["", "Any mark"],
  ["none", "Not marked yet"],
  ["right", "Marked right"],
  ["wrong", "Marked wrong"],
];
const CHIPS = {
  user: (value) => `User ${value}`,
  conversation: () => "One conversation",
  belief_id: () => "Used one belief",
};

export async function exchangesPage({ query }) {
  const filters = query.verdict === "flagged" ? { ...query, verdict: null, flagged: true } : query;
  const choose = (name, options) => select({ name, "aria-label": words(name) }, options, query[name]);
  const controls = [
    searchBox("q", "Search users and sentences", query),
    choose("verdict", [["", "Any verdict"], ["flagged", "All but passed"], ...Object.keys(VERDICTS)]),
    choose("check", [["", "Any check"], ...new Set([...Object.keys(CHECKS), query.check].filter(Boolean))]),
    choose("action", [["", "Any action"], ...Object.keys(ACTIONS)]),
    choose("mark", MARKS),
    h(".break"),
    timeBox("since", "From", query),
    timeBox("until", "Until", query),
  ];
  const whenEmpty = Object.keys(query).length
    ? empty(
        "No exchange matches",
        new Date(query.until) <= new Date(query.since) ? "“Until” must be later than “From”." : "Try fewer filters.",
        h("a.button", { href: link("exchanges") }, "Clear the filters"),
      )
    : empty("No exchanges yet", [
        "Each request that an app sends to ",
        h("code", `${new URL("v1", location.href)}`),
        " appears here with its verdict.",
      ]);
  const load = (cursor) => get("/exchanges", { ...filters, cursor, limit: 50 });
  const list = await pagedList(load, (each) => row(each, query), whenEmpty);
  return [
    heading(
      "Exchanges",
      "Every request and its verdict, newest first.",
      button("Export CSV", () => download("/exchanges/export", filters, "exchanges.csv")),
    ),
    filterBar("exchanges", query, controls, CHIPS),
    total(filters),
    card(null, list),
  ];
}

/** Counting may take longer than a page of rows, which does not wait for it. */
function total(filters) {
  const shown = h("p.muted", { role: "status" }, "Counting…");
  const zone = `Times are in ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`;
  get("/exchanges/count", filters).then(
    (found) => fill(shown, found.has_more && "More than ", h("strong", count(found.count, "exchange")), `. ${zone}`),
    () => fill(shown, `They could not be counted. ${zone}`),
  );
  return shown;
}

function row(exchange, { check, action }) {
  const { id, verdict, marks, user, model, added_ms } = exchange;
  const findings = weightiestFirst(exchange.findings);
  const isAskedFor = (each) => each.action === action && (!check || each.check === check);
  const quoted = verdict !== "failed" && (findings.find(isAskedFor) ?? findings[0]);
  const named = (each) => `${words(each.check)} ${ACTIONS[each.action].toLowerCase()}`;
  return h(
    "a.row.exchange",
    { href: link("exchanges", { id }) },
    badge(verdict),
    h(
      ".grow",
      quoted ? h(".clamped", said(offence(quoted))) : h(".clamped.muted", said(summary(exchange))),
      meta(
        [...new Set(findings.map(named))].join(", "),
        user && said(user),
        model && said(model),
        added_ms != null && `+${duration(added_ms)}`,
        marks.length > 0 && `marked ${[...new Set(marks.map(({ mark }) => mark))].join(" and ")}`,
      ),
    ),
    h("small", ago(exchange.at)),
  );
}

const offence = ({ tool, quote, reason }) => (tool && quote ? `${tool}: ${quote}` : quote || reason);

function summary(exchange) {
  const { verdict, unchecked, grounded, injected } = exchange;
  if (verdict === "failed") return causeOf(exchange);
  if (verdict === "held") return "A tool call was held for approval";
  if (unchecked.length) return `Not checked: ${causes(unchecked)}`;
  const outcome = grounded === "true" ? "Matched to evidence" : "No findings";
  return injected.length ? `${outcome}; ${count(injected.length, "belief")} injected` : outcome;
}
