// What is it stopping, and was it right?

import { get } from "../lib/api.js";
import { columnChart, key } from "../lib/chart.js";
import { fill, h } from "../lib/dom.js";
import { ACTIONS, CHECKS, VERDICTS, count, duration, number, percent, words } from "../lib/format.js";
import { beliefRow, button, card, empty, heading } from "../lib/parts.js";
import { link, refresh } from "../lib/route.js";
import { firstSteps, modeBanner } from "./overview/first-steps.js";

const PERIODS = { "1h": "hour", "24h": "24 hours", "7d": "7 days", "30d": "30 days" };

export async function overviewPage({ query }) {
  const [[period, stats], connection] = await Promise.all([load(query.period), get("/connection")]);
  const choice = (name) =>
    h("a", { href: link("overview", { query: { period: name } }), "aria-current": name === period && "page" }, name);
  const exchanges = (filters) => link("exchanges", { query: { since: stats.since, ...filters } });
  return [
    heading(
      "Overview",
      `What Factkeep did in the last ${PERIODS[period]}.`,
      h("nav.segments", { "aria-label": "Period" }, Object.keys(PERIODS).map(choice)),
      button("Refresh", refresh),
    ),
    modeBanner(connection),
    stats.exchanges
      ? [
          tiles(stats, exchanges),
          h(".columns.leaning", verdictsCard(stats, exchanges), latencyCard(stats)),
          h(".columns.leaning", checksCard(stats, exchanges), contradictedCard(stats)),
        ]
      : await nothingYet(period, connection),
  ];
}

/** Unless a period was chosen, traffic that has only just begun is shown by the minute. */
async function load(chosen) {
  const stats = await get("/overview", { period: chosen });
  const isNew =
    !chosen && stats.exchanges && !stats.steps.slice(0, -2).some((step) => Object.keys(step.verdicts).length);
  return isNew ? load("1h") : [chosen || "24h", stats];
}

function tiles({ exchanges: total, verdicts, unchecked_share, added_ms }, exchanges) {
  const tile = (label, value, note, href) =>
    h(href ? "a.card.tile" : ".card.tile", { href }, h("span.muted", label), h("strong", value), h("small", note));
  const { blocked, annotated, unchecked } = verdicts;
  return h(
    ".tiles",
    tile("Exchanges", number(total), `${percent(verdicts.passed / total)} passed`, exchanges()),
    tile("Blocked", number(blocked), `${percent(blocked / total)} of exchanges`, exchanges({ verdict: "blocked" })),
    tile(
      "Annotated",
      number(annotated),
      `${percent(annotated / total)} of exchanges`,
      exchanges({ verdict: "annotated" }),
    ),
    tile("Unchecked", percent(unchecked_share), count(unchecked, "exchange"), exchanges({ verdict: "unchecked" })),
    tile(
      "Added latency",
      duration(added_ms?.p50),
      added_ms ? `median; p95 ${duration(added_ms.p95)}` : "nothing timed",
    ),
  );
}

function verdictsCard({ steps, step_s, verdicts }, exchanges) {
  const seen = Object.keys(VERDICTS).filter((name) => verdicts[name]);
  const chart = (names, filters) =>
    columnChart({
      label: `Exchanges over time: ${names.map((name) => `${verdicts[name]} ${name}`).join(", ")}`,
      format: (value) => value.toLocaleString("en", { notation: "compact" }),
      wholeNumbers: true,
      columns: steps.map(({ at, verdicts: counts }) => ({
        at,
        href: exchanges({ since: at, until: new Date(+new Date(at) + 1000 * step_s).toISOString(), ...filters }),
        parts: names.map((name) => [name, counts[name] ?? 0]),
        notes: names.filter((name) => counts[name]).map((name) => [name, `${number(counts[name])} ${name}`]),
      })),
    });
  const holder = h("div", chart(seen));
  const onchange = ({ target }) =>
    fill(
      holder,
      target.checked
        ? chart(
            seen.filter((name) => name !== "passed"),
            { verdict: "flagged" },
          )
        : chart(seen),
    );
  const legend = (name) =>
    h("a", { href: exchanges({ verdict: name }) }, key(name), h("strong", number(verdicts[name])));
  return card(
    ["Verdicts over time", h("label.choice.muted", h("input", { type: "checkbox", onchange }), "Hide passed")],
    holder,
    h(".legend", seen.map(legend)),
  );
}

function latencyCard({ steps, added_ms }) {
  if (!added_ms) return card("Added latency", empty("Nothing was timed", "Only exchanges that got a reply are timed."));
  const columns = steps.map(({ at, added_ms: time }) => ({
    at,
    parts: time
      ? [
          ["median", time.p50],
          ["tail", time.p95 - time.p50],
        ]
      : [],
    notes: time
      ? [
          ["median", `median ${duration(time.p50)}`],
          ["tail", `p95 ${duration(time.p95)}`],
        ]
      : [],
  }));
  return card(
    ["Added latency", h("small", `sample of ${number(added_ms.sample)}`)],
    columnChart({ label: "Time added apart from the upstream's", columns, format: duration }),
    h(
      ".legend",
      h("span", key("median"), h("strong", duration(added_ms.p50))),
      h("span", key("tail", "p95"), h("strong", duration(added_ms.p95))),
      h("span", "p99", h("strong", duration(added_ms.p99))),
    ),
  );
}

function checksCard({ checks, actions }, exchanges) {
  if (!checks.length) return card("What each check did", empty("No findings", "No check fired in this period."));
  const taken = Object.keys(ACTIONS).filter((name) => actions.some(({ action }) => action === name));
  const cell = (check, action) => {
    const found = actions.find((each) => each.check === check && each.action === action)?.exchanges;
    if (!found) return h("td.muted", "–");
    const label = `${words(check)} ${ACTIONS[action].toLowerCase()} ${count(found, "exchange")}`;
    return h("td", h("a", { href: exchanges({ check, action }), "aria-label": label }, h("strong", number(found))));
  };
  const row = ({ check, right, wrong, precision }) =>
    h(
      "tr",
      h("th", { scope: "row" }, h("a", { href: exchanges({ check }), title: CHECKS[check] }, words(check))),
      taken.map((action) => cell(check, action)),
      h(
        "td",
        precision == null
          ? h("span.muted", "–")
          : [h("small", `${right} of ${right + wrong}`), " ", h("strong", percent(precision))],
      ),
    );
  const head = h(
    "tr",
    h("th", "Check"),
    taken.map((action) => h("th", key(action, ACTIONS[action]))),
    h("th", "Precision"),
  );
  return card(
    ["What each check did", h("a", { href: exchanges({ mark: "none" }) }, "Mark findings")],
    h(".sideways", h("table.checks", h("thead", head), h("tbody", checks.map(row)))),
    h(
      "small",
      "In exchanges; one may count under several. Precision is the share of marked findings that were marked right.",
    ),
  );
}

function contradictedCard({ contradicted }) {
  const row = ({ belief, findings }) =>
    h("li", beliefRow(belief, h("strong", { title: count(findings, "finding") }, number(findings))));
  return card(
    "Most contradicted beliefs",
    contradicted.length
      ? h("ul.rows", contradicted.map(row))
      : empty("None", "No reply contradicted a belief in this period."),
  );
}

async function nothingYet(period, connection) {
  if ((await get("/exchanges", { limit: 1 })).data.length) {
    const earlier = h("a.button", { href: link("exchanges") }, "See earlier exchanges");
    return card(null, empty(`No exchanges in the last ${PERIODS[period]}`, "Choose a longer period.", earlier));
  }
  return firstSteps(connection);
}
