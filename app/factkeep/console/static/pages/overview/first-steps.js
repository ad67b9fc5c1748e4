// From an empty project to a guarded reply, as things stand in this project.

import { get } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { count } from "../../lib/format.js";
import { banner, button, card, said, writes } from "../../lib/parts.js";
import { link, refresh } from "../../lib/route.js";
import { session } from "../../lib/session.js";
import { addBelief } from "../beliefs/add.js";
import { importBeliefs } from "../beliefs/import.js";
import { addKey } from "../manage/keys.js";
import { changeUpstream, forEveryProject } from "../manage/projects.js";

/** Says so where some of the project's traffic is only observed. A key may have a mode of its own. */
export function modeBanner({ mode, keys: { enforce, observe } }) {
  const toKeys = h("a", { href: link("manage", { id: "keys" }) }, "See the keys");
  if (mode === "observe" && enforce) {
    const rest = observe ? "Under the others, no reply is changed. " : "";
    const which = `${count(enforce, "key")} ${enforce === 1 ? "enforces" : "enforce"}`;
    return banner(
      "note",
      `The policy only observes, but ${which} it, and those replies can be changed. ${rest}`,
      toKeys,
    );
  }
  if (mode === "observe") {
    const toPolicy = h("a", { href: link("policy") }, "Open the policy");
    return banner("note", "This project only observes: findings are recorded, and no reply is changed. ", toPolicy);
  }
  const which = `${count(observe, "key")} only ${observe === 1 ? "observes" : "observe"}`;
  return (
    observe > 0 &&
    banner("note", `The policy is enforced, but ${which}, and none of those replies is changed. `, toKeys)
  );
}

export async function firstSteps(connection) {
  const hasBeliefs = (await get("/beliefs", { status: "current", limit: 1 })).data.length > 0;
  const step = (title, isDone, advice, ...more) =>
    h("li", { "data-done": isDone }, h("h3", title, isDone && h("span.unseen", " (done)")), h("p.muted", advice), more);
  const actions = (...controls) => h(".actions", controls);
  const { needs_key, upstream, sends_upstream_key, keys } = connection;
  const hasKey = keys.enforce + keys.observe > 0;
  return card(
    "No traffic yet",
    h(
      "ol.steps",
      step(
        "Record what is true",
        hasBeliefs,
        hasBeliefs
          ? ["Replies are held to ", h("a", { href: link("beliefs") }, "this project's beliefs"), "."]
          : "Import your price lists, policies or help pages: a file, a folder or a zip.",
        actions(
          writes(button("Import documents", () => importBeliefs(refresh), hasBeliefs ? "" : ".primary")),
          writes(button("Add one belief", addBelief)),
        ),
      ),
      step(
        "Check where requests go",
        false,
        [
          "They go to ",
          h("code", said(upstream)),
          sends_upstream_key
            ? ", with the key that Factkeep has for it."
            : ", with the app's own key for that provider.",
        ],
        actions(forEveryProject(button("Change the upstream", () => changeUpstream(session.project)))),
      ),
      step(
        "Point your app at Factkeep",
        false,
        ["Change the base URL of its OpenAI client. ", keyAdvice(connection, hasKey)],
        h("pre", `OPENAI_BASE_URL=${new URL("v1", location.href)}`),
        needs_key && actions(writes(button("Add a key", addKey, hasBeliefs && !hasKey ? ".primary" : ""))),
      ),
      step(
        "See it work",
        false,
        "Each reply then gets a verdict here. To see one now, type a wrong answer yourself.",
        actions(h("a.button", { href: link("policy") }, "Try a reply")),
      ),
    ),
  );
}

function keyAdvice({ needs_key, server_is_open }, hasKey) {
  if (!needs_key) return "It needs no key from Factkeep, for as long as this server has none.";
  const otherwise = server_is_open ? "Without one it reaches the project “default”." : "Without one it is refused.";
  return `It must also send a key of this project${hasKey ? "" : ", which has none yet"}. ${otherwise}`;
}
