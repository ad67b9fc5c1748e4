// Projects, and the upstream of each.

import { Refusal, call, callAdmin, everyProject } from "../../lib/api.js";
import { dialog, reasonField } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { ago } from "../../lib/format.js";
import { button, card, field, meta, pagedList, said, toast, writes } from "../../lib/parts.js";
import { go, link, refresh } from "../../lib/route.js";
import { session } from "../../lib/session.js";

const NAME = /^[A-Za-z0-9][\w.-]{0,99}$/;

/** For a control that changes what a token for one project may not. */
export const forEveryProject = (control) =>
  Object.assign(writes(control), session.isLimited && { disabled: true, title: "This token is for one project." });

export async function projectsPanel() {
  const load = async (cursor) => (await callAdmin("GET", "/projects", { query: { cursor } })).json();
  const row = ({ name, upstream, has_upstream_api_key, created_at }) =>
    h(
      ".row",
      h(
        ".grow",
        h("a", { href: link("overview", { project: name }) }, h("strong", name)),
        meta(upstream ? said(upstream) : "The server's upstream", has_upstream_api_key && "with a stored key", [
          "made ",
          ago(created_at),
        ]),
      ),
      forEveryProject(button("Change the upstream", () => changeUpstream(name))),
    );
  return card(
    ["Projects", forEveryProject(button("Add a project", addProject, ".primary"))],
    h("p.muted", "Each has its own beliefs, policy, keys and ledger. A project cannot be deleted: revoke its keys."),
    await pagedList(load, row),
  );
}

function upstreamFields({ upstream, has_upstream_api_key }) {
  const secret = h("input", { name: "upstream_api_key", type: "password", autocomplete: "off" });
  return [
    field(
      "Upstream URL",
      h("input", { name: "upstream", value: upstream, placeholder: "https://api.openai.com/v1" }),
      "The provider's base URL. Empty: the one that the server was started with.",
    ),
    field(
      "Upstream key",
      secret,
      has_upstream_api_key
        ? "One is stored. Empty: it stays."
        : "Sent in place of the app's own, and never shown again.",
    ),
    has_upstream_api_key && h("label.choice", h("input", { name: "drop", type: "checkbox" }), "Drop the stored key"),
    reasonField({ required: false }),
  ];
}

function addProject() {
  dialog({
    title: "Add a project",
    action: "Add",
    content: [field("Name", h("input", { name: "name", required: true })), upstreamFields({})],
    async submit({ name, reason, ...body }) {
      const project = name.trim();
      const refuse = (message) => new Refusal(message, { param: "name" });
      if (!NAME.test(project)) throw refuse("Use up to 100 letters, digits, _, . and -, with a letter or digit first.");
      const others = await everyProject();
      if (others.includes(project)) throw refuse("There is already a project with this name.");
      await call("PUT", "", { project, body, query: { reason } });
      session.projects = [...others, project].sort();
      toast(`${project} is ready.`);
      go("overview", { project });
    },
  });
}

export async function changeUpstream(project) {
  const before = await (await call("GET", "", { project })).json();
  dialog({
    title: `The upstream of ${project}`,
    action: "Save",
    content: upstreamFields(before),
    async submit({ upstream = null, upstream_api_key, drop, reason }) {
      // The URL is shown without its query, which sending it back unchanged would lose.
      const body = {
        upstream: upstream === before.upstream ? undefined : upstream,
        upstream_api_key: upstream_api_key ?? (drop && null),
      };
      await call("PUT", "", { project, body, query: { reason } }).catch((error) => {
        if (error.param !== "upstream_api_key" || upstream_api_key) throw error;
        throw new Refusal("The stored key is for another host. Give this one's key, or drop it.", error);
      });
      toast("The upstream is saved.");
      refresh();
    },
  });
}
