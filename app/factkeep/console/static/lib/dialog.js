// Modal dialogs. The browser's own element keeps the focus inside, and closes on Escape.

import { fill, h } from "./dom.js";
import { banner, busy, field, filledIn, toast } from "./parts.js";
import { refresh } from "./route.js";

/** With no `submit` it only shows something. A `submit` that throws leaves it open, with the input and the error. */
export function dialog({ title, content, action, danger, submit, onClose }) {
  const problem = h("div");
  const onsubmit = (event) => {
    event.preventDefault();
    const finish = async () => {
      await submit(filledIn(form));
      element.close();
    };
    busy(form, finish, (error) => {
      // The dialog may have been closed while the answer was on its way.
      if (!element.open) return toast(error.message, "error");
      fill(problem, banner("error", error.message));
      if (error.param) form.elements.namedItem(error.param)?.focus();
    });
  };
  const form = h(
    "form.stack",
    { onsubmit },
    h("h2", title),
    content,
    problem,
    h(
      "footer.actions",
      h("button", { type: "button", onclick: () => element.close() }, submit ? "Cancel" : "Close"),
      submit && h(danger ? "button.danger" : "button.primary", action),
    ),
  );
  const onclose = () => {
    element.remove();
    onClose?.();
  };
  const element = h("dialog", { "aria-label": title, onclose }, form);
  document.body.append(element);
  element.showModal();
}

/** Asks why, sends the answer, and shows the page as it then stands. */
export function askReason({ about, send, done, ...rest }) {
  dialog({
    ...rest,
    content: [
      about,
      field("Reason", h("input", { name: "reason", required: true, autofocus: true }), "Kept in the ledger."),
    ],
    async submit({ reason }) {
      await send({ reason });
      toast(done);
      refresh();
    },
  });
}
