import { download, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { filterBar, searchBox } from "../lib/filters.js";
import { CHECKS, VERDICTS, ago, causes, count, duration, moment, words } from "../lib/format.js";
import { badge, button, card, empty, heading, meta, pagedList, said, select } from "../lib/parts.js";
import { link } from "../lib/route.js";

const MARKS = [
  ["", "Any mark"],
  ["none", "Not marked yet"],
  ["right", "Marked right"],
  ["wrong", "Marked wrong"],
];
const CHIPS = {
  since: (value) => `From ${moment(value)}`,
  until: (value) => `Until ${moment(value)}`,
  conversation: () => "One conversation",
  belief_id: () => "Used one belief",
};

export async function exchangesPage({ query }) {
  const filters = query.verdict === "flagged" ? { ...query, verdict: null, flagged: true } : query;
  const choose = (name, options) => select({ name, "aria-label": words(name) }, options, query[name]);
  const controls = [
    searchBox("user", "User", query),
    choose("verdict", [["", "Any verdict"], ["flagged", "All but passed"], ...Object.keys(VERDICTS)]),
    choose("check", [["", "Any check"], ...new Set([...Object.keys(CHECKS), query.check].filter(Boolean))]),
    choose("mark", MARKS),
  ];
  const whenEmpty = Object.keys(query).length
    ? empty(
        "No exchange matches",
        "Try fewer filters.",
        h("a.button", { href: link("exchanges") }, "Clear the filters"),
      )
    : empty("No exchanges yet", [
        "Each request that an app sends to ",
        h("code", `${new URL("v1", location.href)}`),
        " appears here with its verdict.",
      ]);
  return [
    heading(
      "Exchanges",
      "Every request and its verdict, newest first.",
      button("Export CSV", () => download("/exchanges/export", filters, "exchanges.csv")),
    ),
    filterBar("exchanges", query, controls, CHIPS),
    card(null, await pagedList((cursor) => get("/exchanges", { ...filters, cursor, limit: 50 }), row, whenEmpty)),
  ];
}

function row(exchange) {
  const { id, verdict, findings, marks, user, model, added_ms } = exchange;
  return h(
    "a.row.exchange",
    { href: link("exchanges", { id }) },
    badge(verdict),
    h(
      ".grow",
      findings.length ? h(".clamped", said(offence(findings[0]))) : h(".muted", summary(exchange)),
      meta(
        [...new Set(findings.map(({ check }) => words(check)))].join(", "),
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

function summary({ verdict, error, status, unchecked, grounded, injected }) {
  if (verdict === "failed") return `${words(error ?? "upstream error")}${status ? ` (${status})` : ""}`;
  if (verdict === "held") return "A tool call was held for approval";
  if (unchecked.length) return `Not checked: ${causes(unchecked)}`;
  const outcome = grounded === "true" ? "Matched to evidence" : "No findings";
  return injected.length ? `${outcome}; ${count(injected.length, "belief")} injected` : outcome;
}
