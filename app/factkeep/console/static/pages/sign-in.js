import { fill, h } from "../lib/dom.js";
import { withCode } from "../lib/format.js";
import { banner, busy, field, filledIn } from "../lib/parts.js";
import { brand } from "../lib/shell.js";

const WHERE = "It is `FACTKEEP_ADMIN_TOKEN` or, if that is unset, the file `admin-token` in the data folder.";

export function signInPage(signIn, earlierProblem) {
  const problem = h("div");
  const report = (error) =>
    fill(problem, banner("error", error.status === 401 ? "That token was not accepted." : error.message));
  const onsubmit = (event) => {
    event.preventDefault();
    const { token, lasting, name } = filledIn(form);
    busy(form, () => signIn(token.trim(), Boolean(lasting), name?.trim()), report);
  };
  const form = h(
    "form.card.stack",
    { onsubmit },
    h("h1", "Sign in to the console"),
    field(
      "Admin token",
      h("input", { name: "token", type: "password", required: true, autocomplete: "off" }),
      withCode(WHERE),
    ),
    field(
      "Your name (optional)",
      h("input", { name: "name", maxlength: 100, autocomplete: "name" }),
      "Recorded beside the changes that you make.",
    ),
    h("label.choice", h("input", { name: "lasting", type: "checkbox" }), "Stay signed in on this browser"),
    problem,
    h("button.primary", "Sign in"),
  );
  if (earlierProblem) report(earlierProblem);
  return h("main.sign-in", brand(), form);
}
