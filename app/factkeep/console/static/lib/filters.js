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

/** A moment, shown and typed in the browser's own zone. The address has it in UTC. */
export function timeBox(name, label, query) {
  const given = new Date(query[name]);
  const inZone = isNaN(given) ? "" : new Date(given - 60_000 * given.getTimezoneOffset()).toISOString().slice(0, 16);
  const inUtc = h("input", { type: "hidden", name, value: query[name] });
  const oninput = ({ target }) => (inUtc.value = target.value && new Date(target.value).toISOString());
  const box = h("input", { type: "datetime-local", value: inZone, max: "9999-12-31T00:00", oninput });
  return h("label.time", h("span.muted", label), box, inUtc);
}

/** Links that choose one value of a filter. The first is the one without it. */
export function segments(label, { page, id, query }, name, choices) {
  const choice = ([value, text]) => {
    const href = link(page, { id, query: { ...query, [name]: value } });
    return h("a", { href, "aria-current": (query[name] ?? "") === value && "page" }, text);
  };
  return h("nav.segments", { "aria-label": label }, choices.map(choice));
}
