// Modal dialogs. The browser's own element keeps the focus inside, and closes on Escape.

import { fill, h } from "./dom.js";
import { banner, busy, button, field, filledIn, toast } from "./parts.js";
import { showProblem } from "./problems.js";
import { refresh } from "./route.js";
import { remembered, session } from "./session.js";

/** With no `submit` it only shows something. A `submit` that throws leaves it open, with the input and the error. */
export function dialog({ title, content, action, danger, submit, onClose, below }) {
  // The operator signed out while its content was on the way.
  if (!session.token) return;
  const problem = h("div");
  const finish = () => element.close("finished");
  const onsubmit = (event) => {
    event.preventDefault();
    const run = async () => {
      await submit(filledIn(form));
      finish();
    };
    busy(form, run, (error) => {
      // The dialog may have been closed while the answer was on its way.
      if (!element.open) return toast(error.message, "error");
      showProblem(form, problem, error);
      // What is offered under the message comes into view with it.
      if (problem.firstChild) element.scrollTop = element.scrollHeight;
    });
  };
  const form = h(
    "form.stack",
    { onsubmit },
    h("h2", title),
    content,
    problem,
    below,
    h(
      "footer.actions",
      h("button", { type: "button", onclick: finish }, submit ? "Cancel" : "Close"),
      submit && h(danger ? "button.danger" : "button.primary", action),
    ),
  );
  const keepTyped = withDraft(form);
  const onclose = () => {
    keepTyped(element.returnValue !== "finished");
    element.remove();
    onClose?.();
  };
  const element = h("dialog", { "aria-label": title, onclose }, form);
  document.body.append(element);
  element.showModal();
}

/** What was typed before an Escape or a step back is there when the same dialog opens again. */
function withDraft(form) {
  const [drafts, key] = [remembered("dialogs"), `${session.project} ${form.textContent}`];
  const isKept = ({ name, type, dataset }) => name && !["file", "password"].includes(type) && !dataset.fresh;
  const controls = [...form.elements].filter(isKept);
  const held = (control) => (control.type === "checkbox" ? "checked" : "value");
  const note = h("small", "What you typed earlier was kept. Cancel discards it.");
  for (const control of controls) {
    const typed = drafts.get(key)?.get(control.name);
    if (typed == null || typed === control[held(control)]) continue;
    control[held(control)] = typed;
    form.firstChild.after(note);
    control.closest("details")?.setAttribute("open", "");
  }
  return (isUnfinished) => {
    if (isUnfinished) drafts.set(key, new Map(controls.map((each) => [each.name, each[held(each)]])));
    else drafts.delete(key);
  };
}

export function reasonField({ required = true, ...attributes } = {}) {
  const control = h("input", { name: "reason", required, autocomplete: "off", ...attributes });
  return field(required ? "Reason" : "Reason (optional)", control, "Kept in the ledger.");
}

/** Asks why, sends the answer, and shows the page as it then stands. */
export function askReason({ about, send, done, required, ...rest }) {
  dialog({
    ...rest,
    content: [about, reasonField({ required, autofocus: true })],
    async submit({ reason }) {
      await send({ reason });
      toast(done);
      refresh();
    },
  });
}

/** For a key or token, which the server does not keep. */
export function showSecret(title, secret, advice) {
  const text = h("pre.secret", secret);
  const copy = async () => {
    // Without TLS, a browser offers no clipboard.
    getSelection().selectAllChildren(text);
    if (!navigator.clipboard) return;
    await navigator.clipboard.writeText(secret);
    fill(copying, "Copied");
  };
  const copying = button("Copy", copy);
  const once = banner("note", "Copy it now. It is not shown again.");
  dialog({ title, content: [once, h(".copyable", text, copying), h("p.muted", advice)] });
}
