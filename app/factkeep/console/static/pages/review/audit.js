// What Factkeep misses in the judge's opinion, each reply on which the two disagree, and what the judge costs.

import { at, download, get } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { findingView, marker } from "../../lib/findings.js";
import { ago, causes, duration, number, percent, withCode } from "../../lib/format.js";
import { banner, button, card, empty, facts, meta, pagedList, said } from "../../lib/parts.js";
import { link } from "../../lib/route.js";

const RESULTS = {
  missed: "The judge finds a fault that Factkeep missed",
  false_alarm: "The judge calls this a false alarm",
};

export async function auditPanel() {
  const load = (cursor) => get("/audit/disagreements", { cursor, limit: 20, order: "newest" });
  const advice = withCode("The judge reads the share of replies that the policy's `judge.audit_share` sets.");
  const [summary, list] = await Promise.all([
    get("/audit"),
    pagedList(load, disagreement, empty("No disagreements", advice)),
  ]);
  const exporting = button("Export marked cases", () => download("/audit/export", {}, "cases.txt"));
  return h(
    ".stack",
    !summary.model && banner("note", withCode("This server has no judge. Start it with `--judge MODEL`.")),
    h(".tiles", rate("Miss rate", summary.miss, "faulty"), rate("False-alarm rate", summary.false_alarm, "honest")),
    h("small", "The last 7 days. ", summary.basis),
    card(["Disagreements", exporting], list),
    h(".columns", costs("The judge on replies", summary.costs.replies), costs("Audits", summary.costs.audits)),
  );
}

function rate(label, given, kind) {
  const note = given
    ? `${percent(given.low)} to ${percent(given.high)}; ${given.found} of ${given.of} that the judge calls ${kind}`
    : `the judge has called no reply ${kind}`;
  return h(".card.tile", h("span.muted", label), h("strong", percent(given?.estimate)), h("small", note));
}

function costs(title, { sample, judged, calls, cached, prompt_tokens, completion_tokens, ms, failures }) {
  const failed = Object.entries(failures).map(([cause, times]) => `${times} ${cause}`);
  return card(
    [title, h("small", `the latest ${number(sample)}`)],
    facts({
      "Needed the judge": number(judged),
      Calls: `${number(calls)}, and ${number(cached)} from the cache`,
      Tokens: `${number(prompt_tokens)} in, ${number(completion_tokens)} out`,
      Time: calls > 0 && `${duration(ms / calls)} a call`,
      Failures: causes(failed) || "None",
    }),
  );
}

function disagreement({ exchange_id, at: when, user, result, model, disputed, mark, has_text }) {
  return h(
    ".row",
    h(
      ".grow.stack",
      h("strong", RESULTS[result]),
      disputed.map(({ finding }) => findingView({ ...finding, action: result })),
      meta(
        ago(when),
        said(model),
        user && ["for ", said(user)],
        !has_text && "no text was kept, so it cannot be exported",
        h("a", { href: link("exchanges", { id: exchange_id }) }, "The exchange"),
      ),
      marker("The judge was", at`/audit/disagreements/${exchange_id}/mark`, mark),
    ),
  );
}
