// A bar of filters, which live in the address.

import { h } from "./dom.js";
import { filledIn, said } from "./parts.js";
import { go, link } from "./route.js";

/** `chips` describes the filters that have no control, since only a link from another page sets them. */
export function filterBar(page, query, controls, chips = {}) {
  const kept = Object.keys(chips).filter((name) => query[name]);
  const apply = (event) => {
    event.preventDefault();
    go(page, { query: filledIn(form) });
  };
  const chip = (name) =>
    h(
      "a.chip",
      { href: link(page, { query: { ...query, [name]: null } }), title: "Remove this filter" },
      said(chips[name](query[name])),
      h("input", { type: "hidden", name, value: query[name] }),
      "×",
    );
  const form = h(
    "form.filters",
    { role: "search", onsubmit: apply, onchange: (event) => event.target.matches("select") && apply(event) },
    controls,
    h("button", "Search"),
    kept.length > 0 && h(".chips", kept.map(chip)),
  );
  return form;
}

export const searchBox = (name, label, query) =>
  h("input", { name, type: "search", placeholder: label, "aria-label": label, value: query[name] });
