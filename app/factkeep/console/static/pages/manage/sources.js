// Who can say things, and how far each is trusted.

import { Refusal, at, call, get } from "../../lib/api.js";
import { dialog, reasonField } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { count, words } from "../../lib/format.js";
import { button, card, field, meta, said, select, toast, writes } from "../../lib/parts.js";
import { refresh } from "../../lib/route.js";

const KINDS = ["operator", "tool", "web", "prompt", "user", "model"];
const KEPT = { conversation: "One conversation", user: "One user", project: "The whole project" };
const BUILT_IN = new Map([
  ["operator", "What you type or import"],
  ["prompt", "Passages that the app supplies"],
  ["user", "A user, about themselves"],
  ["hearsay", "A user, about the world"],
  ["model", "Never evidence"],
]);
const DAY_S = 86_400;

const inDays = (seconds) => seconds && +(seconds / DAY_S).toPrecision(3);
const lines = (text = "") =>
  text
    .split("\n")
    .map((each) => each.trim())
    .filter(Boolean);

export async function sourcesPanel() {
  const sources = (await get("/sources")).data.sort((one, other) => other.reliability - one.reliability);
  const row = (source) =>
    h(
      "li.row",
      h(
        ".grow",
        h("strong", said(source.name)),
        meta(
          BUILT_IN.get(source.name) ?? words(source.kind),
          `reliability ${source.reliability}`,
          source.tools.length > 0 && ["tools: ", said(source.tools.join(", "))],
          source.domains.length > 0 && ["domains: ", said(source.domains.join(", "))],
          source.lifetime_s && `its word lasts ${count(inDays(source.lifetime_s), "day")}`,
        ),
      ),
      writes(button("Edit", () => edit(source))),
    );
  const fresh = { kind: "operator", reliability: 0.9, tools: [], domains: [], remember: "conversation" };
  return card(
    ["Sources", writes(button("Add a source", () => edit(fresh), ".primary"))],
    h("p.muted", "Where two sources disagree, the more reliable wins. A tool that none lists has reliability 0.7."),
    h("ul.rows", sources.map(row)),
  );
}

async function requireFreeName(name) {
  if (/\/|^\.*$/.test(name)) throw new Refusal("A name needs a letter or digit, and no slash.", { param: "name" });
  if ((await get("/sources")).data.some((each) => each.name === name)) {
    throw new Refusal("There is already a source with this name.", { param: "name" });
  }
}

function edit(source) {
  const days = inDays(source.lifetime_s);
  const number = (name, value, more) => h("input", { name, value, type: "number", min: 0, step: "any", ...more });
  const list = (name) => h("textarea", { name, value: source[name].join("\n"), placeholder: "One on each line" });
  dialog({
    title: source.name ? `Edit ${source.name}` : "Add a source",
    action: "Save",
    content: [
      source.name
        ? h("p.muted", "All that it has said is weighed again.")
        : field("Name", h("input", { name: "name", required: true, placeholder: "help-centre" })),
      h(
        ".fields",
        field("Kind", select({ name: "kind" }, BUILT_IN.has(source.name) ? [source.kind] : KINDS, source.kind)),
        field("Reliability", number("reliability", source.reliability, { max: 1, required: true }), "From 0 to 1."),
        field("Lifetime in days", number("lifetime_s", days), "Empty: it never expires."),
      ),
      h(
        ".fields",
        field("Tools", list("tools"), "Their results count as its word."),
        field("Domains", list("domains"), "So do pages from these."),
      ),
      field("Results are kept for", select({ name: "remember" }, Object.entries(KEPT), source.remember)),
      reasonField({ required: false }),
    ],
    async submit({ name = source.name, kind, reliability, lifetime_s: typed, tools, domains, remember, reason }) {
      if (!source.name) await requireFreeName((name = name.trim()));
      // The days on show are rounded, which must not count as an edit.
      const lifetime_s = typed && (+typed === days ? source.lifetime_s : Math.round(typed * DAY_S));
      const body = {
        kind,
        reliability: +reliability,
        tools: lines(tools),
        domains: lines(domains),
        remember,
        lifetime_s,
      };
      await call("PUT", at`/sources/${name}`, { body, query: { reason } });
      toast(`${name} is saved.`);
      refresh();
    },
  });
}
