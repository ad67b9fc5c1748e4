import { get, post } from "../../lib/api.js";
import { dialog, reasonField } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { field, select, toast } from "../../lib/parts.js";
import { go } from "../../lib/route.js";

const input = (name, type = "text") => h("input", { name, type });

/** Where a claim comes from, and when it holds. */
export async function provenanceFields() {
  const sources = (await get("/sources")).data.map(({ name, reliability }) => [name, `${name} (${reliability})`]);
  return h(
    ".fields",
    field("Source", select({ name: "source" }, sources, "operator")),
    field("True from", input("as_of", "date")),
    field("True until", input("valid_until", "date")),
  );
}

export const internalChoice = () =>
  h("label.choice", input("internal", "checkbox"), "Internal: enforced, but never injected or quoted to a caller");

export async function addBelief() {
  const statement = h("textarea", {
    name: "statement",
    required: true,
    rows: 2,
    placeholder: "The Pro plan costs $49 per month.",
  });
  dialog({
    title: "Add a belief",
    action: "Add",
    content: [
      field("Statement", statement, "One claim, as a sentence."),
      await provenanceFields(),
      h(
        "details",
        h("summary", "More options"),
        h(
          ".stack",
          field("Reference", input("reference"), "Where the claim can be looked up."),
          field("User", input("user"), "Leave empty for the whole project."),
          h(
            ".fields",
            field("Subject", input("subject")),
            field("Attribute", input("attribute")),
            field("Value", input("value")),
          ),
          field("Derived from", input("derived_from"), "Handles such as m101. It is retracted with any of them."),
          internalChoice(),
          reasonField({ required: false }),
        ),
      ),
    ],
    async submit(given) {
      const { id, handle, status, times_asserted } = await post("/beliefs", {
        ...given,
        internal: given.internal && true,
        derived_from: given.derived_from?.match(/\w+/g) ?? [],
      });
      toast(`${times_asserted > 1 ? "Already on record" : "Recorded"} as ${handle}, which is ${status}.`);
      go("beliefs", { id });
    },
  });
}
