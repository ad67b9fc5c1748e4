// The pieces that pages are built from.

import { fill, h, icon } from "./dom.js";
import { day, words } from "./format.js";
import { currentPlace, goingBack } from "./places.js";
import { link, linkBack } from "./route.js";
import { session } from "./session.js";

export function heading(title, about, ...actions) {
  return h(
    "header.heading",
    h("div", h("h1", { tabindex: -1 }, title), about && h("p.muted", about)),
    h(".actions", actions),
  );
}

export const backTo = (page) => h("a.back", { href: linkBack(page), onclick: goingBack }, icon("back"), words(page));

export function card(title, ...content) {
  const [name, aside] = Array.isArray(title) ? title : [title];
  return h("section.card", { "aria-label": name }, name && h("header", h("h2", name), aside), content);
}

export const badge = (name) => h("span.badge", { "data-tone": name }, words(name));
export const banner = (tone, ...content) =>
  h(".banner", { "data-tone": tone, role: tone === "error" && "alert" }, content);
export const empty = (title, advice, ...more) => h(".empty", h("h3", title), h("p.muted", advice), more);
export const meta = (...items) =>
  h(
    ".meta",
    items.filter(Boolean).map((item) => h("span", item)),
  );

/** Text that came from a user, a model or a file. Its own direction marks cannot reorder the words around it. */
export const said = (...text) => h("bdi.said", ...text);

/** The ledger puts the token before the name that its holder gave. */
export const by = (actor) => h("span", { title: actor }, "by ", said(actor.replace(/^admin[^:]*:/, "")));

export function facts(entries) {
  const given = Object.entries(entries).filter(([, value]) => value != null && value !== false && value !== "");
  return h(
    "dl.facts",
    given.map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );
}

export function toast(message, tone = "done") {
  if (!session.token) return;
  const shown = h(".toast", { "data-tone": tone }, message);
  document.getElementById("toasts").append(shown);
  setTimeout(() => shown.remove(), tone === "error" ? 10_000 : 4000);
}

/** Runs one action at a time for an element. It stays enabled, since a disabled one would lose the keyboard's focus. */
export async function busy(element, action, onError = (error) => toast(error.message, "error")) {
  if (element.ariaBusy === "true") return;
  element.ariaBusy = "true";
  try {
    await action();
  } catch (error) {
    onError(error);
  } finally {
    element.ariaBusy = null;
  }
}

export function button(label, action, style = "") {
  const element = h(`button${style}`, { type: "button", onclick: () => busy(element, action) }, label);
  return element;
}

/** For a control that changes something. */
export function writes(control) {
  return Object.assign(control, session.readOnly && { disabled: true, title: "This token is read-only." });
}

let fields = 0;

export function field(label, control, help) {
  const id = (control.id = `field-${++fields}`);
  if (help) control.setAttribute("aria-describedby", `${id}-help`);
  return h(".field", h("label", { for: id }, label), control, help && h("small", { id: `${id}-help` }, help));
}

export function select(attributes, options, chosen) {
  const choices = options.map((each) => (Array.isArray(each) ? each : [each, words(each)]));
  return h(
    "select",
    attributes,
    choices.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
}

/** The fields of a form that are filled in. */
export const filledIn = (form) => Object.fromEntries([...new FormData(form)].filter(([, value]) => value !== ""));

export function tabs(label, choices) {
  const each = choices.map(([text, href, isCurrent]) => h("a", { href, "aria-current": isCurrent && "page" }, text));
  return h("nav.tabs", { "aria-label": label }, each);
}

// How far to look for the row that was opened, when newer rows have pushed it down.
const SPARE_PAGES = 3;

/** A list that grows a page at a time, and is as long again on the way back to it. `load` takes a cursor. */
export async function pagedList(load, render, whenEmpty, style = ".rows") {
  const [place, list, more] = [currentPlace(), h(`ul${style}`), h(".more")];
  let [next, pages] = [undefined, 0];
  const grow = async () => {
    let page = await load(next);
    while (!page.data.length && page.next) page = await load(page.next);
    const added = page.data.map((item) => h("li", render(item)));
    list.append(...added);
    [next, pages] = [page.next, pages + 1];
    return added;
  };
  const lacksRow = () => place.row && ![...list.querySelectorAll("a.row")].some(({ hash }) => hash === place.row);
  do await grow();
  while (next && pages < place.pages + (lacksRow() ? SPARE_PAGES : 0));
  if (!list.childElementCount) return whenEmpty;
  const showMore = async () => {
    (await grow())[0]?.querySelector("a, button")?.focus();
    place.pages = pages;
    if (!next) more.remove();
  };
  return [list, next && fill(more, button("Show more", showMore))];
}

export function beliefRow(belief, ...aside) {
  return h(
    "a.row",
    { href: link("beliefs", { id: belief.id }) },
    h(
      ".grow",
      said(belief.statement),
      meta(
        h("code", belief.handle),
        provenance(belief),
        belief.as_of ? `as of ${day(belief.as_of)}` : belief.date && day(belief.date),
        belief.user && ["for ", said(belief.user)],
        belief.internal && "internal",
      ),
    ),
    aside.length ? aside : badge(belief.status),
  );
}

export const provenance = ({ source, reliability }) => h("span", said(source), `, reliability ${reliability}`);

/** Only a web address becomes a link. */
export function reference(text) {
  return /^https?:\/\/\S+$/i.test(text)
    ? h("a.said", { href: text, target: "_blank", rel: "noreferrer" }, text)
    : said(text);
}
