// Every version of the policy, with what it changed.

import { call, get } from "../../lib/api.js";
import { dialog } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { ago } from "../../lib/format.js";
import { badge, button, card, meta, pagedList, said, toast, writes } from "../../lib/parts.js";
import { refresh } from "../../lib/route.js";
import { changes } from "./patches.js";

export function changeList(made) {
  const shown = (value) => (value == null ? "not set" : typeof value === "string" ? value : JSON.stringify(value));
  const item = ({ path, from, to }) =>
    h("li", h("code", path.join(".")), h("del", said(shown(from))), "→", h("ins", said(shown(to))));
  return h("ul.changes", made.map(item));
}

export async function policyHistory() {
  let latest;
  const load = async (cursor) => {
    const versions = (query) => get("/policy/versions", { order: "newest", ...query });
    const { data, next } = await versions({ cursor, limit: 20 });
    const older = [...data.slice(1), ...(next ? (await versions({ cursor: next, limit: 1 })).data : [])];
    latest ??= data[0];
    return { next, data: data.map((each, index) => ({ ...each, before: older[index]?.policy })) };
  };
  const row = (each) =>
    h(
      ".row",
      h(
        ".grow",
        h("strong", `Version ${each.version}`),
        meta(said(each.reason), ["by ", said(each.actor)], ago(each.created_at)),
        each.before && changeList(changes(each.before, each.policy)),
      ),
      each.version === latest.version ? badge("current") : writes(button("Restore", () => restore(each, latest))),
    );
  return card(null, await pagedList(load, row));
}

function restore({ version, policy }, latest) {
  const made = changes(latest.policy, policy);
  if (!made.length) return toast(`Version ${version} is the same as the one in force.`);
  dialog({
    title: `Restore version ${version}`,
    action: "Restore",
    content: [h("p.muted", "This makes a new version, with these changes:"), changeList(made)],
    async submit() {
      const query = { reason: `Restored version ${version}.` };
      await call("PUT", "/policy", { body: policy, query, headers: { "If-Match": `"${latest.version}"` } });
      toast(`Version ${version} is restored.`);
      refresh();
    },
  });
}
