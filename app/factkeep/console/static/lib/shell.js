// What surrounds every page: the navigation, the project, the theme and the keyboard's shortcuts.

import { dialog } from "./dialog.js";
import { h, icon } from "./dom.js";
import { words } from "./format.js";
import { button, facts, field, select } from "./parts.js";
import { currentRoute, go, link } from "./route.js";
import { session } from "./session.js";

const SECTIONS = ["overview", "exchanges", "beliefs", "review", "policy", "ledger", "manage"];
const THEME = "factkeep.theme";

export const brand = () => h(".brand", h("img", { src: "console/icon.svg", alt: "" }), "Factkeep");

export function useTheme(theme = localStorage.getItem(THEME) ?? "system") {
  localStorage.setItem(THEME, theme);
  document.documentElement.dataset.theme = theme;
}

export function shell(signOut) {
  const main = h("main", { tabindex: -1 });
  const section = (name) =>
    h("a", { href: link(name), "data-section": name }, icon(name), words(name), name === "review" && h("span.waiting"));
  const switchProject = ({ target }) => go(currentRoute().page, { project: target.value });
  const themes = [["system", "System theme"], "light", "dark"];
  return h(
    ".shell",
    { "data-project": session.project },
    button("Skip to the page", () => main.focus(), ".skip"),
    h(
      "header.top",
      brand(),
      field(
        "Project",
        select(
          { onchange: switchProject },
          session.projects.map((name) => [name, name]),
          session.project,
        ),
      ),
    ),
    h("nav.sections", { "aria-label": "Sections" }, SECTIONS.map(section)),
    main,
    h(
      "footer.bottom",
      session.readOnly && h("span.badge", "Read-only token"),
      select(
        { "aria-label": "Theme", onchange: ({ target }) => useTheme(target.value) },
        themes,
        localStorage.getItem(THEME),
      ),
      button("Shortcuts", showShortcuts, ".quiet.keyboard"),
      button("Sign out", signOut, ".quiet"),
    ),
  );
}

export function markSection(page) {
  for (const each of document.querySelectorAll("[data-section]")) {
    each.ariaCurrent = each.dataset.section === page ? "page" : null;
  }
}

function showShortcuts() {
  const keys = (...names) => names.map((name) => h("kbd", name));
  dialog({
    title: "Keyboard shortcuts",
    content: facts({
      ...Object.fromEntries(SECTIONS.map((name) => [words(name), keys("g", name[0])])),
      "Next row": keys("j"),
      "Previous row": keys("k"),
      Search: keys("/"),
      "This list": keys("?"),
    }),
  });
}

let previousKey;

export function onShortcut(event) {
  const isTyping = event.target.closest("input, textarea, select, dialog");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !document.querySelector(".shell")) return;
  const section = previousKey === "g" && SECTIONS.find((name) => name[0] === event.key);
  previousKey = event.key;
  if (section) go(section);
  else if (event.key === "?") showShortcuts();
  else if (event.key === "/") document.querySelector("input[type=search]")?.focus();
  else if (event.key === "j" || event.key === "k") moveToRow(event.key === "j" ? 1 : -1);
  else return;
  event.preventDefault();
}

function moveToRow(step) {
  const rows = [...document.querySelectorAll("main a.row")];
  rows[Math.max(0, rows.indexOf(document.activeElement) + step)]?.focus();
}
