// The policy as a form, built from its schema. Saving sends only what was edited.

import { call, get } from "../../lib/api.js";
import { dialog } from "../../lib/dialog.js";
import { fill, h } from "../../lib/dom.js";
import { count, withCode } from "../../lib/format.js";
import { banner, busy, button, card, toast } from "../../lib/parts.js";
import { showProblem } from "../../lib/problems.js";
import { remembered, session } from "../../lib/session.js";
import { editor, isSection, resolved, section, title } from "./editors.js";
import { changeList } from "./history.js";
import { livePolicy, versioned } from "./live.js";
import { applied, changes, clash } from "./patches.js";
import { retentionWarning } from "./retention.js";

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

const CHANGED = "A setting that you edited has been changed since. Save to replace that change, or discard yours.";

// Edits that are not saved yet are kept by project, so that a look at another page does not lose them.
addEventListener("beforeunload", (event) => remembered("policies").size && event.preventDefault());

/** `onVersion` is called when another version turns out to be in force. `catchUp` looks for one. */
export async function policyForm(onVersion) {
  const [{ project }, drafts] = [session, remembered("policies")];
  const [described, latest] = await Promise.all([get("/policy/schema"), livePolicy(project)]);
  const schema = resolved(described, described.$defs);
  // `base` is the version that `edits` are made to.
  let { base, edits, why } = drafts.get(project) ?? { base: latest, edits: [], why: "" };
  let cards;

  const [settings, status, problem] = [
    h("fieldset.stack", { disabled: session.readOnly }),
    h("span.grow"),
    h(".problem"),
  ];
  const reason = h("input", { placeholder: "Reason (optional)", "aria-label": "Reason", value: why });
  const discard = async () => restart(await livePolicy(project));
  const pending = h(".actions", reason, button("Discard", discard), h("button.primary", "Save"));
  const form = h(
    "form.stack",
    { oninput, onsubmit, "aria-label": "Policy" },
    settings,
    h(".save-bar", problem, status, pending),
  );

  function show() {
    const focused = settings.contains(document.activeElement) && document.activeElement.name;
    cards = arranged(schema, applied(base.policy, edits));
    fill(
      settings,
      cards.map(({ node }) => node),
    );
    if (focused) form.elements.namedItem(focused)?.focus({ preventScroll: true });
    readEdits();
  }

  function readEdits() {
    edits = changes(base.policy, Object.assign({}, ...cards.map(({ read }) => read())));
    if (edits.length) drafts.set(project, { base, edits, why: reason.value });
    else drafts.delete(project);
    pending.hidden = !edits.length;
    const unsaved = edits.length > 0 && `${count(edits.length, "unsaved change")} to version ${base.version}`;
    fill(status, unsaved || `Version ${base.version} is in force.`);
  }

  function oninput() {
    readEdits();
    if (!edits.length) catchUp();
  }

  /** Lays the edits over the live policy. False where that has changed one of the same settings. */
  function moveTo(now) {
    const theirs = changes(base.policy, now.policy).filter((other) => edits.some((edit) => clash(edit, other)));
    base = now;
    show();
    fill(problem, theirs.length > 0 && banner("error", CHANGED, changeList(theirs)));
    return !theirs.length;
  }

  function restart(now) {
    const isNew = now.version !== base.version;
    [edits, reason.value] = [[], ""];
    moveTo(now);
    if (isNew) onVersion();
  }

  async function catchUp() {
    const now = await livePolicy(project).catch(() => base);
    if (+now.version <= +base.version) return true;
    onVersion();
    return moveTo(now);
  }

  function onsubmit(event) {
    event.preventDefault();
    busy(form, save, refused);
  }

  async function save() {
    if (!(await catchUp()) || !edits.length) return;
    const warning = await retentionWarning(project, base.policy, applied(base.policy, edits));
    // As they are now, which is what the warning is about.
    const patch = {
      project,
      body: applied({}, edits),
      query: { reason: reason.value.trim() },
      headers: { "If-Match": `"${base.version}"` },
    };
    const send = async () => {
      const saved = await versioned(await call("PATCH", "/policy", patch));
      toast(`Saved as version ${saved.version}.`);
      restart(saved);
    };
    if (!warning) return send();
    let refusal;
    dialog({
      title: "Shorten the retention period",
      content: warning,
      action: "Save and delete",
      danger: true,
      submit: () => send().catch((error) => (refusal = error)),
      onClose: () => refusal && refused(refusal),
    });
  }

  async function refused(error) {
    if (error.code === "stale_policy") {
      if (await catchUp())
        fill(problem, banner("error", "Another change got in first, so yours is not saved. Save again."));
      return;
    }
    // A name that was typed but not added gets its controls, since the problem may be with one of them.
    show();
    showProblem(form, problem, error);
  }

  const onReturn = () => (form.isConnected ? catchUp() : removeEventListener("focus", onReturn));
  addEventListener("focus", onReturn);
  moveTo(latest);
  return { node: form, catchUp };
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
