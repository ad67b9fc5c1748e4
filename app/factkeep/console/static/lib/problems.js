// Shows a refusal at the field that it is about, in the form's words and not the API's.

import { fill, h } from "./dom.js";
import { banner } from "./parts.js";

// How the validator's own sentences start.
const REWORDED = [
  [/^(String should have at least 1 character|Field required).*/, "Fill this in."],
  [/^List should have at least 1 item.*/, "Give at least one."],
  [/^String should match pattern.*/, "This has a character that is not allowed here."],
  [/^(Input|String|List|Dictionary) should /, "This must "],
  [/ after validation/, ""],
  [/^must /, "This must "],
];
const MOST_LINES = 3;
let shownProblems = 0;

export const labelOf = (control) => control.labels?.[0]?.textContent ?? control.ariaLabel ?? control.name;

/** `holder` takes what is about no one field. */
export function showProblem(form, holder, error) {
  clearProblems(form);
  fill(holder);
  const controls = [...form.elements].filter(({ name, type }) => name && type !== "hidden");
  // The API joins the problems of several fields, each after its path.
  const parts = error.status === 422 ? error.message.split(/; (?=[\w.-]+: )/) : [error.message];
  const rest = [];
  for (const [index, part] of [...parts.entries()].reverse()) {
    const [, named, text = part] = (error.status === 422 && part.match(/^(\S+): (.*)$/s)) || [];
    const path = (index === 0 && error.param) || named;
    const control = path === "body" ? firstNamedIn(text, controls) : path && controlAt(path, controls);
    const own = part.startsWith(`${path}: `) ? part.slice(path.length + 2) : part;
    if (control) showAt(control, inPlainWords(own, controls));
    else rest.unshift(path === "body" ? inPlainWords(text, controls) : part);
  }
  if (rest.length) fill(holder, banner("error", firstLines(rest.join("\n")))).scrollIntoView({ block: "nearest" });
}

export function clearProblems(form) {
  for (const control of form.querySelectorAll("[aria-invalid]")) clearAt(control);
}

/** A path may go on into a control's value, as `user_headers.0` does. */
const controlAt = (path, controls) => controls.find(({ name }) => `${path}.`.startsWith(`${name}.`));

function firstNamedIn(text, controls) {
  const byName = new Map(controls.map((each) => [each.name, each]));
  return byName.get(text.split(/\W+/).find((word) => byName.has(word)));
}

function inPlainWords(text, controls) {
  const labelled = text.replace(/\b[a-z]+(_[a-z]+)+\b/g, (name) => {
    const control = controls.find((each) => each.name === name);
    return control ? `“${labelOf(control)}”` : name;
  });
  const plain = REWORDED.reduce((result, [form, words]) => result.replace(form, words), labelled);
  return plain.replace(/^./, (first) => first.toUpperCase()).replace(/[^.]$/, "$&.");
}

function firstLines(text) {
  const lines = text.split("\n");
  if (lines.length <= MOST_LINES + 1) return text;
  const later = h("details", h("summary", "The other problems"), lines.slice(MOST_LINES).join("\n"));
  return [lines.slice(0, MOST_LINES).join("\n"), later];
}

function showAt(control, text) {
  clearAt(control);
  const id = `problem-${++shownProblems}`;
  control.parentElement.append(h("p.field-problem", { id, role: "alert" }, text));
  control.setAttribute("aria-errormessage", id);
  control.ariaInvalid = "true";
  control.addEventListener("input", () => clearAt(control), { once: true });
  control.closest("details")?.setAttribute("open", "");
  control.focus();
}

function clearAt(control) {
  document.getElementById(control.getAttribute("aria-errormessage"))?.remove();
  for (const name of ["aria-errormessage", "aria-invalid"]) control.removeAttribute(name);
}
