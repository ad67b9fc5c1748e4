// The policy as a form, built from its schema. Saving sends only what was edited.

import { call, get } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { count, withCode } from "../../lib/format.js";
import { banner, busy, button, card, toast } from "../../lib/parts.js";
import { session } from "../../lib/session.js";
import { editor, isSection, resolved, section, title } from "./editors.js";
import { changeList } from "./history.js";
import { applied, changes, clash } from "./patches.js";

// Only an arrangement. A field that is not named here still appears: a section in a card of its own, others under "Other".
const GROUPS = {
  Enforcement: ["mode", "sensitivity", "block_reliability", "annotate_reliability"],
  Delivery: [
    "on_block",
    "on_unchecked",
    "streaming",
    "block_finish_reason",
    "check_timeout_ms",
    "strip_handles",
    "unguarded_routes",
  ],
  Records: ["keep_text", "retention_days", "stale_after_days"],
  Strictness: ["require_citation", "topic_action", "memory_id_patterns", "guidance"],
  Callers: ["default_user", "user_headers", "conversation_headers"],
};
const FIRST = ["Enforcement", "Checks", "Delivery", "Records", "Tools"];

// Edits that are not saved yet, by project, so that a look at another page does not lose them.
const drafts = new Map();
addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());

const versioned = async (response) => ({
  version: response.headers.get("X-Factkeep-Policy-Version"),
  policy: await response.json(),
});

export async function policyForm() {
  const { project } = session;
  const readPolicy = async () => versioned(await call("GET", "/policy", { project }));
  const [described, latest] = await Promise.all([get("/policy/schema"), readPolicy()]);
  const schema = resolved(described, described.$defs);
  const holder = h("div");

  function show(base, edits = [], notice) {
    const cards = arranged(schema, applied(base.policy, edits));
    const [status, problem] = [h("span.grow"), h(".problem", notice)];
    const reason = h("input", { placeholder: "Reason (optional)", "aria-label": "Reason" });
    const pending = h(
      ".actions",
      reason,
      button("Discard", async () => show(await readPolicy())),
      h("button.primary", "Save"),
    );
    const oninput = () => {
      edits = changes(base.policy, Object.assign({}, ...cards.map(({ read }) => read())));
      if (edits.length) drafts.set(project, [base, edits]);
      else drafts.delete(project);
      pending.hidden = !edits.length;
      fill(status, edits.length ? count(edits.length, "unsaved change") : `Version ${base.version} is in force.`);
    };
    const onsubmit = (event) => {
      event.preventDefault();
      busy(
        form,
        () => save(base, edits, reason.value.trim()),
        (error) => {
          fill(problem, banner("error", error.message));
          if (error.param) form.elements.namedItem(error.param)?.focus();
        },
      );
    };
    const form = h(
      "form.stack",
      { oninput, onsubmit, "aria-label": "Policy" },
      h(
        "fieldset.stack",
        { disabled: session.readOnly },
        cards.map(({ node }) => node),
      ),
      h(".save-bar", problem, status, pending),
    );
    fill(holder, form);
    oninput();
  }

  async function save(base, edits, reason) {
    const now = await readPolicy();
    const theirs = changes(base.policy, now.policy).filter((other) => edits.some((edit) => clash(edit, other)));
    if (theirs.length) {
      const advice =
        "Nothing was saved, because someone else has just changed the same setting. Save again to replace their change, or discard yours.";
      return show(now, edits, banner("error", advice, changeList(theirs)));
    }
    const options = {
      project,
      body: applied({}, edits),
      query: { reason },
      headers: { "If-Match": `"${now.version}"` },
    };
    const saved = await versioned(await call("PATCH", "/policy", options));
    toast(`Saved as version ${saved.version}.`);
    show(saved);
  }

  show(...(drafts.get(project) ?? [latest]));
  return holder;
}

function arranged({ properties }, policy) {
  const groupOf = (name) => Object.keys(GROUPS).find((group) => GROUPS[group].includes(name)) ?? "Other";
  const sections = properties
    .filter(([, schema]) => isSection(schema))
    .map(([name, schema]) => {
      const { node, read } = editor(schema, policy[name], [name]);
      const about = schema.description && h("p.muted", withCode(schema.description));
      return { name: title(name), content: [about, h(".settings", node)], read: () => ({ [name]: read() }) };
    });
  const groups = [...Object.keys(GROUPS), "Other"].flatMap((group) => {
    const own = properties.filter(([name, schema]) => !isSection(schema) && groupOf(name) === group);
    const { node, read } = section({ properties: own }, policy, []);
    return own.length ? [{ name: group, content: h(".settings", node), read }] : [];
  });
  const rank = ({ name }) => (FIRST.includes(name) ? FIRST.indexOf(name) : FIRST.length);
  return [...sections, ...groups]
    .sort((one, other) => rank(one) - rank(other))
    .map(({ name, content, read }) => ({ node: card(name, content), read }));
}
