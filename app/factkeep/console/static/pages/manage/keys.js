// The keys that admit an app to this project.

import { Refusal, at, call, get, post } from "../../lib/api.js";
import { askReason, dialog, reasonField, showSecret } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { ago, number } from "../../lib/format.js";
import {
  badge,
  banner,
  button,
  card,
  empty,
  field,
  meta,
  pagedList,
  said,
  select,
  toast,
  writes,
} from "../../lib/parts.js";
import { refresh } from "../../lib/route.js";

const MODES = [["", "As the policy says"], "enforce", "observe"];

export const keyName = ({ label, hint }) => (label ? `${label} (${hint})` : hint);

export async function keysPanel() {
  const { needs_key } = await get("/connection");
  const advice = needs_key ? "No app can reach this project without one." : "Apps reach this project without one.";
  const load = (cursor) => get("/keys", { cursor, limit: 50, order: "newest" });
  return card(
    ["Keys", writes(button("Add a key", addKey, ".primary"))],
    h("p.muted", "An app sends one as its API key. That admits it to this project."),
    await pagedList(load, row, empty("No keys", advice)),
  );
}

function row(key) {
  const { label, hint, issued, user, policy, requests_per_minute, created_at, revoked_at } = key;
  const { mode, ...others } = policy;
  return h(
    ".row",
    h(
      ".grow",
      h("strong", said(label ?? "No label")),
      meta(
        h("code", hint),
        [issued ? "issued " : "registered ", ago(created_at)],
        user && ["only for ", said(user)],
        mode && `${mode}s`,
        Object.keys(others).length > 0 && ["its own ", said(Object.keys(others).join(", "))],
        requests_per_minute && `${number(requests_per_minute)} a minute`,
        revoked_at && ["revoked ", ago(revoked_at)],
      ),
    ),
    revoked_at
      ? badge("revoked")
      : h(".actions", writes(button("Edit", () => edit(key))), writes(button("Revoke", () => revoke(key)))),
  );
}

function termFields({ label, policy = {}, requests_per_minute }, ...more) {
  const { mode, ...others } = policy;
  const overlay = Object.keys(others).length ? JSON.stringify(others, null, 2) : "";
  const rate = { name: "requests_per_minute", type: "number", min: 1, value: requests_per_minute };
  return [
    h(
      ".fields",
      field("Label", h("input", { name: "label", value: label, placeholder: "help-widget" })),
      field("Mode", select({ name: "mode" }, MODES, mode)),
      field("Requests a minute", h("input", { ...rate, placeholder: "No limit" })),
    ),
    h(
      "details",
      { open: Boolean(overlay) },
      h("summary", "More options"),
      h(
        ".stack",
        more,
        field(
          "Other settings of its own",
          h("textarea.code", { name: "policy", value: overlay, placeholder: '{"checks": {"figure": "block"}}' }),
          "Parts of the policy that differ for this key, as JSON.",
        ),
        reasonField({ required: false }),
      ),
    ),
  ];
}

function termsFrom({ label = null, mode, requests_per_minute, policy = "{}" }) {
  let overlay;
  try {
    overlay = JSON.parse(policy);
  } catch {
    // Refused below.
  }
  if (overlay?.constructor !== Object) throw new Refusal("This must be a JSON object.", { param: "policy" });
  const rate = requests_per_minute ? +requests_per_minute : null;
  return { label, requests_per_minute: rate, policy: { ...overlay, ...(mode && { mode }) } };
}

export async function addKey() {
  const { server_is_open, sends_upstream_key } = await get("/connection");
  const sending = sends_upstream_key
    ? "The app sends it as its API key."
    : "Factkeep has no key for this project's upstream. If that needs one, the app keeps its own as the API key and " +
      "sends this one in the header X-Factkeep-Key. Or store the upstream's key under Manage, Projects.";
  dialog({
    title: "Add a key",
    action: "Add",
    content: [
      server_is_open &&
        banner("note", "This is the server's first key. From then on every app needs one, in every project, for good."),
      field(
        "The key that the app already sends",
        h("input", { name: "existing", type: "password", autocomplete: "off" }),
        "The app then changes only its base URL. Leave this empty to have a new key issued.",
      ),
      termFields(
        {},
        field("Only for this user", h("input", { name: "user" }), "Whoever a request names, it is theirs."),
      ),
    ],
    async submit({ existing, user, reason, ...given }) {
      const { key } = await post("/keys", { ...termsFrom(given), existing, user }, { reason });
      if (key) showSecret("The new key", key, sending);
      else toast("The key is registered.");
      refresh();
    },
  });
}

function edit(key) {
  dialog({
    title: `Edit ${keyName(key)}`,
    action: "Save",
    content: termFields(key),
    async submit({ reason, ...given }) {
      await call("PATCH", at`/keys/${key.id}`, { body: termsFrom(given), query: { reason } });
      toast("The key is changed.");
      refresh();
    },
  });
}

function revoke(key) {
  askReason({
    title: `Revoke ${keyName(key)}`,
    about: h("p", "An app that sends it is refused from its next request on. This cannot be undone."),
    action: "Revoke",
    danger: true,
    required: false,
    send: (query) => call("DELETE", at`/keys/${key.id}`, { query }),
    done: "The key is revoked.",
  });
}
