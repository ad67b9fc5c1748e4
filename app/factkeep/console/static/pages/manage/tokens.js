// Admin tokens, for people, and agent tokens, with which an agent tends one user's beliefs.

import { at, call, callAdmin, get, post } from "../../lib/api.js";
import { askReason, dialog, reasonField, showSecret } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { ago } from "../../lib/format.js";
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
import { session } from "../../lib/session.js";
import { forEveryProject } from "./projects.js";

export const tokensPanel = () => Promise.all([adminTokens(), agentTokens()]);

async function adminTokens() {
  const load = async (cursor) => (await callAdmin("GET", "/tokens", { query: { cursor, order: "newest" } })).json();
  return card(
    ["Admin tokens", forEveryProject(button("Add an admin token", addAdminToken, ".primary"))],
    h("p.muted", "They sign in to this console and the admin API. Give each person their own."),
    session.isLimited
      ? empty("Not for this token", "Only a token for all projects may see them.")
      : await pagedList(load, adminToken, empty("No further tokens", "Only the server's own token signs in.")),
  );
}

function adminToken({ id, label, hint, project, read_only, created_at, revoked_at }) {
  const revoke = () =>
    askReason({
      title: `Revoke ${label ?? hint}`,
      about: [
        id === session.tokenId && banner("note", "You are signed in with this token."),
        h("p", "Whoever uses it is signed out. This cannot be undone."),
      ],
      action: "Revoke",
      danger: true,
      required: false,
      send: (query) => callAdmin("DELETE", at`/tokens/${id}`, { query }),
      done: "The token is revoked.",
    });
  return h(
    ".row",
    h(
      ".grow",
      h("strong", said(label ?? "No label")),
      meta(
        h("code", hint),
        project ? ["only ", said(project)] : "all projects",
        read_only && "read-only",
        ["made ", ago(created_at)],
        revoked_at && ["revoked ", ago(revoked_at)],
        h("code", id),
      ),
    ),
    revoked_at ? badge("revoked") : writes(button("Revoke", revoke)),
  );
}

function addAdminToken() {
  const projects = [...session.projects.map((name) => [name, name]), ["", "All projects"]];
  dialog({
    title: "Add an admin token",
    action: "Add",
    content: [
      h(
        ".fields",
        field("Label", h("input", { name: "label" }), "Such as its holder's name."),
        field("It opens", select({ name: "project" }, projects, session.project)),
      ),
      h("label.choice", h("input", { name: "read_only", type: "checkbox" }), "Read-only"),
      reasonField({ required: false }),
    ],
    async submit({ label, project, read_only, reason }) {
      const body = { label, project, read_only: Boolean(read_only) };
      const { token } = await (await callAdmin("POST", "/tokens", { body, query: { reason } })).json();
      showSecret("The new token", token, "Its holder signs in to the console with it.");
      refresh();
    },
  });
}

async function agentTokens() {
  const load = (cursor) => get("/agent-tokens", { cursor, order: "newest" });
  return card(
    ["Agent tokens", writes(button("Add an agent token", addAgentToken))],
    h("p.muted", "With one, an agent can propose changes to one user's own beliefs in this project, and nothing else."),
    await pagedList(load, agentToken, empty("No agent tokens", "Those that expired or were revoked are not listed.")),
  );
}

function agentToken({ id, user, created_at, expires_at }) {
  const revoke = () =>
    dialog({
      title: "Revoke this agent token",
      content: h("p", "The agent of ", said(user), " is refused from its next call on. This cannot be undone."),
      action: "Revoke",
      danger: true,
      async submit() {
        await call("DELETE", at`/agent-tokens/${id}`);
        toast("The token is revoked.");
        refresh();
      },
    });
  return h(
    ".row",
    h(".grow", h("strong", said(user)), meta(["made ", ago(created_at)], ["expires ", ago(expires_at)], h("code", id))),
    writes(button("Revoke", revoke)),
  );
}

function addAgentToken() {
  const days = h("input", {
    name: "days",
    type: "number",
    min: 0.01,
    max: 3650,
    step: "any",
    value: 30,
    required: true,
  });
  dialog({
    title: "Add an agent token",
    action: "Add",
    content: h(".fields", field("User", h("input", { name: "user", required: true })), field("Lifetime in days", days)),
    async submit({ user, days }) {
      const { token } = await post("/agent-tokens", { user, expires_in_s: Math.round(days * 86_400) });
      showSecret("The new token", token, "The agent sends it to the routes under /agent/v1.");
      refresh();
    },
  });
}
