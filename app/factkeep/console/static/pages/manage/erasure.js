// Erases a user, after showing what is stored of them.

import { Refusal, at, call, get } from "../../lib/api.js";
import { dialog, reasonField } from "../../lib/dialog.js";
import { fill, h } from "../../lib/dom.js";
import { number } from "../../lib/format.js";
import { banner, busy, card, facts, field, filledIn, said, writes } from "../../lib/parts.js";
import { showProblem } from "../../lib/problems.js";
import { session } from "../../lib/session.js";

const TABLES = {
  beliefs: "Beliefs",
  exchanges: "Exchanges",
  approvals: "Held calls",
  obligations: "Obligations",
  doubts: "To verify",
  api_keys: "Keys",
  agent_tokens: "Agent tokens",
  ledger_payloads: "Ledger texts",
};

function counted(rows) {
  const named = Object.keys(TABLES).filter((name) => rows[name]);
  const others = Object.keys(rows).reduce((sum, name) => sum + (name in TABLES ? 0 : rows[name]), 0);
  const entries = named.map((name) => [TABLES[name], number(rows[name])]);
  return facts({ ...Object.fromEntries(entries), "Other records": others > 0 && number(others) });
}

export function erasurePanel({ query }) {
  const problem = h("div");
  const look = async () => {
    const { user } = filledIn(form);
    // A browser would take these for steps in the path.
    if (/^\.\.?$/.test(user)) throw new Refusal("A browser cannot send this name.", { param: "user" });
    const { stored } = await get(at`/users/${user}`);
    fill(problem);
    confirm(user, stored, () => (form.elements.user.value = ""));
  };
  const onsubmit = (event) => {
    event.preventDefault();
    busy(form, look, (error) => showProblem(form, problem, error));
  };
  const name = h("input", { name: "user", required: true, value: query.user, autocomplete: "off" });
  const form = h(
    "form.stack.narrow",
    { onsubmit },
    field("User", name, "Exactly as your app names them, in the same case."),
    problem,
    h(".actions", writes(h("button", "See what is stored"))),
  );
  const about = "Removes their beliefs, exchanges, keys and words in this project's ledger, for good.";
  return card("Erase a user", h("p.muted", about), form);
}

function confirm(user, stored, onErased) {
  const { project } = session;
  dialog({
    title: "Erase this user",
    action: "Erase for good",
    danger: true,
    content: [
      h("p", "All that ", h("strong", project), " holds of ", h("strong", said(user)), " goes. This cannot be undone."),
      Object.keys(stored).length
        ? counted(stored)
        : banner("note", "No belief, exchange or key has this name. Check its spelling and case."),
      field(
        "Type the name again",
        h("input", { name: "again", required: true, autocomplete: "off", "data-fresh": "1" }),
      ),
      reasonField({ required: false, placeholder: "Without their name" }),
    ],
    async submit({ again, reason }) {
      if (again !== user) throw new Refusal("This is not the same name.", { param: "again" });
      const done = await (await call("DELETE", at`/users/${user}`, { project, query: { reason } })).json();
      onErased();
      report(done);
    },
  });
}

function report({ removed, ledger_seq, files_clean }) {
  dialog({
    title: "Erasure report",
    content: [
      Object.keys(removed).length
        ? [banner("done", `Erased, and recorded as entry ${ledger_seq} of the ledger.`), counted(removed)]
        : banner("note", "Nothing was stored under that name, so nothing was removed."),
      h(
        "p.muted",
        files_clean
          ? "The database's files were rewritten without these rows. Backups still have them."
          : "The deleted rows may still be in the database's files until those are rewritten, and in backups.",
      ),
    ],
  });
}
