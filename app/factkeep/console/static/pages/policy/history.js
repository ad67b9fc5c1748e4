// Every version of the policy, with what it changed.

import { call, get } from "../../lib/api.js";
import { dialog, reasonField } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { ago } from "../../lib/format.js";
import { badge, banner, button, by, card, meta, pagedList, said, toast, writes } from "../../lib/parts.js";
import { refresh } from "../../lib/route.js";
import { session } from "../../lib/session.js";
import { livePolicy } from "./live.js";
import { changes } from "./patches.js";
import { retentionWarning } from "./retention.js";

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
        meta(said(each.reason), by(each.actor), ago(each.created_at)),
        each.before && changeList(changes(each.before, each.policy)),
      ),
      each.version === latest.version ? badge("current") : writes(button("Restore", () => restore(each))),
    );
  return card(null, await pagedList(load, row));
}

/** Against the policy now in force, which may be newer than the list. */
async function restore(wanted, stale = null) {
  const [{ project }, { version, policy }] = [session, wanted];
  const live = await livePolicy(project);
  const made = changes(live.policy, policy);
  if (!made.length) {
    toast(`Version ${version} is the same as the one in force.`);
    return refresh();
  }
  const warning = await retentionWarning(project, live.policy, policy);
  dialog({
    title: `Restore version ${version}`,
    action: "Restore",
    danger: Boolean(warning),
    content: [
      stale && banner("note", "The policy has just changed, so nothing was restored. This is the difference now."),
      h("p.muted", `Version ${live.version} is in force. This makes a new version, with these changes:`),
      changeList(made),
      warning,
      reasonField({ required: false, value: stale?.reason }),
    ],
    async submit({ reason }) {
      const query = { reason: `Restored version ${version}. ${reason ?? ""}` };
      try {
        await call("PUT", "/policy", { project, body: policy, query, headers: { "If-Match": `"${live.version}"` } });
        toast(`Version ${version} is restored.`);
      } catch (error) {
        if (error.code !== "stale_policy") throw error;
        await restore(wanted, { reason });
      }
    },
    onClose: refresh,
  });
}
