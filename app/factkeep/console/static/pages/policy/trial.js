// Tries a reply against the saved policy and the current beliefs.

import { post } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { findingView } from "../../lib/findings.js";
import { causes } from "../../lib/format.js";
import { badge, banner, busy, card, field, filledIn, said } from "../../lib/parts.js";

export function trialCard() {
  const result = h(".stack", { "aria-live": "polite" });
  const check = async () => {
    const { reply, question, passage, user } = filledIn(form);
    const messages = [
      { role: "system", content: passage },
      { role: "user", content: question },
    ].filter(({ content }) => content);
    fill(result, outcome(await post("/verify", { reply, messages, user })));
  };
  const onsubmit = (event) => {
    event.preventDefault();
    busy(form, check, (error) => fill(result, banner("error", error.message)));
  };
  const form = h(
    "form.stack",
    { onsubmit },
    field(
      "The model's reply",
      h("textarea", { name: "reply", required: true, placeholder: "The Pro plan costs $39 per month." }),
    ),
    h(
      "details",
      h("summary", "Add context"),
      h(
        ".stack",
        field("The user's question", h("input", { name: "question" })),
        field("System prompt or passages", h("textarea", { name: "passage" })),
        field("User", h("input", { name: "user" }), "Their own beliefs then apply too."),
      ),
    ),
    h("button", "Check the reply"),
  );
  const about = h(
    "p.muted",
    "Checked against the saved policy and the current beliefs. Nothing is stored or sent upstream.",
  );
  return h(".sticky", card("Try a reply", about, form, result));
}

function outcome({ verdict, findings, unchecked, message }) {
  return [
    h("p", "It would be ", badge(verdict)),
    unchecked.length > 0 && banner("note", `A check could not run: ${causes(unchecked)}.`),
    message && h(".message", h("h4", "The caller would read"), h("p", said(message))),
    findings.map((finding) => findingView(finding)),
  ];
}
