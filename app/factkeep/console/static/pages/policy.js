import { h } from "../lib/dom.js";
import { heading, tabs } from "../lib/parts.js";
import { link } from "../lib/route.js";
import { policyForm } from "./policy/form.js";
import { policyHistory } from "./policy/history.js";
import { trialCard } from "./policy/trial.js";

export async function policyPage({ id }) {
  const isHistory = id === "history";
  return [
    heading("Policy", "What each check may do. A change applies to the next request."),
    tabs("Policy", [
      ["Settings", link("policy"), !isHistory],
      ["History", link("policy", { id: "history" }), isHistory],
    ]),
    await (isHistory ? policyHistory() : settings()),
  ];
}

async function settings() {
  const [form, trial] = await Promise.all([policyForm(() => trial.again()), trialCard(() => form.catchUp())]);
  return h(".columns.aside", form.node, trial.node);
}
