// A finding beside its evidence, and a reply with its offending sentences marked.

import { call } from "./api.js";
import { h, icon } from "./dom.js";
import { ACTIONS, CHECKS, percent, words } from "./format.js";
import { badge, button, meta, provenance, said, writes } from "./parts.js";
import { link } from "./route.js";

const STAGES = {
  lookup: "a lookup",
  value: "comparing values",
  entailment: "the checker",
  judge: "the remote judge",
  error: "the rule for checks that cannot run",
};
const FIGURE = /([$€£¥]?\d(?:[\d.,:/-]*\d)?%?)/;

const weight = ({ action }) => Object.keys(ACTIONS).indexOf(action);
/** The finding that decided the verdict comes first. */
export const weightiestFirst = (findings) => findings.toSorted((one, other) => weight(one) - weight(other));

/** `belief` is the one that it names, as it stands now. */
export function findingView(finding, belief, controls) {
  const { check, action, quote, tool, reason, stage, confidence, evidence } = finding;
  const compared = (text, other) => (evidence && stage === "value" ? withDifferences(text, other) : text);
  return h(
    "article.finding",
    { "data-tone": action, "aria-label": `Finding: ${words(check)}` },
    h("header", h("h3", { title: CHECKS[check] }, words(check)), badge(action), controls),
    h(
      ".sides",
      quote &&
        h(
          ".side",
          h("h4", tool ? ["In the call to ", said(tool)] : "The model said"),
          h("p", h("mark", said(compared(quote, evidence?.text)))),
        ),
      evidence &&
        h(
          ".side.evidence",
          h("h4", finding.belief_id ? "On record" : "The evidence"),
          h("p", said(compared(evidence.text, quote))),
          meta(
            provenance(evidence),
            finding.internal && "internal, so never quoted to the caller",
            belief && belief.status !== "current" && `now ${belief.status}`,
          ),
          finding.belief_id && h("a", { href: link("beliefs", { id: finding.belief_id }) }, "Why is this believed?"),
        ),
    ),
    h("p", said(reason)),
    meta(`Decided by ${STAGES[stage] ?? stage}`, confidence < 1 && `confidence ${percent(confidence)}`),
  );
}

/** The text, with emphasis on each figure that the other text lacks. */
function withDifferences(text, other) {
  const shared = new Set(other.split(FIGURE));
  return text.split(FIGURE).map((part, index) => (index % 2 && !shared.has(part) ? h("strong", part) : part));
}

export function markedText(text, findings) {
  // Offsets count code points. A quote that is not at its offsets is from a tool call, or a reply that was repaired.
  const letters = [...text];
  const between = (start, end) => letters.slice(start, end).join("");
  const found = findings.filter(({ quote, tool, start, end }) => quote && !tool && between(start, end) === quote);
  const pieces = [];
  let reached = 0;
  for (const { start, end, action, check } of found.sort((one, other) => one.start - other.start)) {
    if (end <= reached) continue;
    const from = Math.max(start, reached);
    pieces.push(between(reached, from), h("mark", { "data-tone": action, title: words(check) }, between(from, end)));
    reached = end;
  }
  return said(pieces, between(reached));
}

/** Buttons that keep a mark of right or wrong at `path`. */
export function marker(label, path, current) {
  const choose = async (mark) => {
    const isUndoing = mark === current;
    await (isUndoing ? call("DELETE", path) : call("PUT", path, { body: { mark } }));
    current = isUndoing ? null : mark;
    showMark();
  };
  const buttons = ["right", "wrong"].map((mark) => [
    mark,
    writes(button([icon(mark), words(mark)], () => choose(mark), `.${mark}`)),
  ]);
  const showMark = () => buttons.forEach(([mark, each]) => (each.ariaPressed = mark === current));
  showMark();
  return h(
    ".marker",
    { role: "group", "aria-label": label },
    h("small", label),
    buttons.map(([, each]) => each),
  );
}
