// Tries a reply against the saved policy and the current beliefs.

import { Refusal, call, get } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { findingView } from "../../lib/findings.js";
import { causes } from "../../lib/format.js";
import { badge, banner, busy, card, field, filledIn, said, select } from "../../lib/parts.js";
import { clearProblems, showProblem } from "../../lib/problems.js";
import { remembered, session } from "../../lib/session.js";
import { keyName } from "../manage/keys.js";

/** `again` is for when the policy has changed. It checks the reply anew if a verdict is on show. */
export async function trialCard(beforeCheck) {
  const [{ project }, drafts] = [session, remembered("trials")];
  const keys = (await get("/keys", { limit: 1000, order: "newest" })).data.filter(({ revoked_at }) => !revoked_at);
  const differ = keys.filter(({ policy, user }) => user || Object.keys(policy).length);
  // Where every key has terms of its own, no traffic gets the project's policy as it stands.
  const typed = drafts.get(project) ?? { key_id: differ.length === keys.length ? differ[0]?.id : null };
  const result = h(".stack", { "aria-live": "polite" });
  let [latestTurn, isShown] = [0, false];

  const clear = () => {
    [latestTurn, isShown] = [latestTurn + 1, false];
    fill(result);
  };
  const check = async () => {
    clear();
    clearProblems(form);
    isShown = true;
    const turn = latestTurn;
    try {
      const answer = await (await call("POST", "/verify", { project, body: trialOf(filledIn(form)) })).json();
      if (turn === latestTurn) fill(result, outcome(answer));
    } catch (error) {
      if (turn === latestTurn) showProblem(form, result, error);
    }
  };
  const onsubmit = (event) => {
    event.preventDefault();
    clear();
    busy(form, () => beforeCheck().then(check));
  };
  const oninput = () => {
    drafts.set(project, filledIn(form));
    clear();
  };
  const box = (kind, name, more) => h(kind, { name, value: typed[name], ...more });
  const choices = [["", "None: the project's policy"], ...differ.map((key) => [key.id, keyName(key)])];
  const form = h(
    "form.stack",
    { onsubmit, oninput },
    field("The model's reply", box("textarea", "reply", { placeholder: "The Pro plan costs $39 per month." })),
    differ.length > 0 && field("Under the key", select({ name: "key_id" }, choices, typed.key_id)),
    h(
      "details",
      { open: ["question", "passage", "user", "tool", "given"].some((name) => typed[name]) },
      h("summary", "Add context"),
      h(
        ".stack",
        field("The user's question", box("input", "question")),
        field("System prompt or passages", box("textarea", "passage")),
        field("User", box("input", "user"), "Their own beliefs then apply too."),
        field("A tool that the reply calls", box("input", "tool")),
        field("Its arguments", box("textarea.code", "given", { placeholder: '{"amount": 4200}' })),
      ),
    ),
    h("button", "Check the reply"),
  );
  const about = h(
    "p.muted",
    "Checked against the saved policy and the current beliefs. Nothing is stored or sent upstream.",
  );
  return { node: h(".sticky", card("Try a reply", about, form, result)), again: () => isShown && check() };
}

function trialOf({ reply = "", question, passage, user, key_id, tool, given }) {
  if (given && !tool) throw new Refusal("Name the tool that gets these arguments.", { param: "tool" });
  if (!reply && !tool) throw new Refusal("Type a reply to check.", { param: "reply" });
  const messages = [
    { role: "system", content: passage },
    { role: "user", content: question },
  ].filter(({ content }) => content);
  const tool_calls = tool && [{ id: "trial", type: "function", function: { name: tool, arguments: given ?? "{}" } }];
  return { reply, messages, user, key_id, tool_calls, first_reply: true };
}

function outcome({ verdict, findings, unchecked, message, asks_again }) {
  const repairing = [
    "It would be withheld, and the model asked again: ",
    badge("repaired"),
    " if its second reply passes. The caller never reads this one.",
  ];
  return [
    h("p", asks_again ? repairing : ["It would be ", badge(verdict)]),
    verdict === "logged" && h("p.muted", "The caller would get it unchanged."),
    unchecked.length > 0 && banner("note", `A check could not run: ${causes(unchecked)}.`),
    message && !asks_again && h(".message", h("h4", "The caller would read"), h("p", said(message))),
    findings.map((finding) => findingView(finding)),
  ];
}
