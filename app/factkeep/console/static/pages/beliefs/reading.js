// How a file is to be read. Where the importer names one of its flags, that choice is offered in place.

import { h } from "../../lib/dom.js";
import { field, select } from "../../lib/parts.js";

const FORMATS = ["csv", "tsv", "xlsx", "jsonl", "markdown", "text", "html", "docx", "pdf"].map((name) => [name, name]);
const CHOICES = {
  dates: {
    label: "Date order",
    options: [
      ["dmy", "Day first: 31/12/2026"],
      ["mdy", "Month first: 12/31/2026"],
    ],
  },
  decimal: {
    label: "Decimal mark",
    options: [
      ["point", "Point: 1,234.50"],
      ["comma", "Comma: 1.234,50"],
    ],
  },
  format: { label: "Format", options: FORMATS },
  encoding: { label: "Encoding", example: "Such as cp1250" },
  subject: { label: "Naming columns", example: "Such as Plan, Region" },
  sheet: { label: "Sheet", example: "All that are visible" },
  name: { label: "Import name", example: "Its own name" },
};
const FLAG = new RegExp(`(?<= )--(${Object.keys(CHOICES).join("|")})\\b(?: dmy or mdy)?`, "g");

/** The importer's message, with the labels of these controls for its flags. */
export const withLabels = (text) => text.replace(FLAG, (_, name) => `“${CHOICES[name].label}”`);

/** `offer` moves each choice that some messages name out of `folded`, into `offered`. */
export function readingChoices(values = {}) {
  const control = (name, { options, example }) =>
    options
      ? select({ name }, [["", "Work it out"], ...options], values[name])
      : h("input", { name, value: values[name], placeholder: example });
  const fields = new Map(Object.entries(CHOICES).map(([name, each]) => [name, field(each.label, control(name, each))]));
  const offered = h(".fields");
  const offer = (messages) => {
    const names = new Set([...messages.join("\n").matchAll(FLAG)].map(([, name]) => name));
    const moved = [...names].map((name) => fields.get(name)).filter((each) => each.parentElement !== offered);
    offered.append(...moved);
    return moved[0]?.querySelector("input, select");
  };
  const folded = h("details", h("summary", "How to read it"), h(".fields", [...fields.values()]));
  return { offered, folded, offer };
}
