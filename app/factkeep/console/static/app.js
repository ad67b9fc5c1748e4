// Signs in, and shows the page that the address names.

import { Refusal, callAdmin, everyProject } from "./lib/api.js";
import { fill, h } from "./lib/dom.js";
import { words } from "./lib/format.js";
import { button, card, empty, heading } from "./lib/parts.js";
import { arrive, returnToPlace } from "./lib/places.js";
import { currentRoute, link, rememberList } from "./lib/route.js";
import { forgetToken, keepToken, session, wasSignedOutElsewhere } from "./lib/session.js";
import { markSection, onShortcut, shell, useTheme } from "./lib/shell.js";
import { beliefPage } from "./pages/belief.js";
import { beliefsPage } from "./pages/beliefs.js";
import { exchangePage } from "./pages/exchange.js";
import { exchangesPage } from "./pages/exchanges.js";
import { ledgerPage } from "./pages/ledger.js";
import { managePage } from "./pages/manage.js";
import { overviewPage } from "./pages/overview.js";
import { policyPage } from "./pages/policy.js";
import { reviewPage, showWaiting } from "./pages/review.js";
import { signInPage } from "./pages/sign-in.js";

const PAGES = new Map([
  ["overview", overviewPage],
  ["exchanges", (route) => (route.id ? exchangePage : exchangesPage)(route)],
  ["beliefs", (route) => (route.id ? beliefPage : beliefsPage)(route)],
  ["review", reviewPage],
  ["policy", policyPage],
  ["ledger", ledgerPage],
  ["manage", managePage],
]);
const root = document.getElementById("app");
let latestTurn = 0;
let shown = {};

async function signIn(token, lasting, name = "") {
  Object.assign(session, { token, memory: new Map() });
  const { id, label, project, read_only } = await (await callAdmin("GET", "/token")).json();
  const grant = { tokenId: id, readOnly: read_only, isLimited: project != null };
  Object.assign(session, { projects: await everyProject(), name: name || (label ?? ""), ...grant });
  keepToken(lasting);
  fill(root);
  await show();
}

function askForToken(problem) {
  latestTurn++;
  closeDialogs();
  document.title = "Sign in · Factkeep";
  fill(root, signInPage(signIn, problem)).querySelector("input").focus();
}

function signOut(problem, everywhere) {
  forgetToken({ everywhere });
  fill(document.getElementById("toasts"));
  // Its filters may name a user.
  history.replaceState(null, "", location.pathname + location.hash.split("?")[0]);
  askForToken(problem);
}

function closeDialogs() {
  for (const each of document.querySelectorAll("dialog")) each.close();
}

async function navigate() {
  const given = location.hash.match(/^#token=(.*)/)?.[1];
  // Out of the address bar and the history, before anything else happens.
  if (given != null) history.replaceState(null, "", location.pathname);
  if (given == null && session.projects.length) return show();
  // A token may hold a "+", which a query would turn into a space.
  const token = given ? new URLSearchParams(`token=${given.replaceAll("+", "%2B")}`).get("token") : session.token;
  if (!token) return askForToken();
  await signIn(token, false, given ? "" : session.name).catch((error) =>
    (error.status === 401 ? signOut : askForToken)(error),
  );
}

async function show() {
  const turn = ++latestTurn;
  if (!currentRoute().project) {
    const project = session.projects.includes("default") ? "default" : session.projects[0];
    history.replaceState(null, "", link("overview", { project }));
  }
  const route = currentRoute();
  session.project = route.project;
  arrive();
  if (root.firstChild?.dataset.project !== route.project)
    fill(
      root,
      shell(() => signOut(null, true)),
    );
  const main = root.querySelector("main");
  markSection(route.page);
  main.ariaBusy = "true";
  const content = await render(route).catch(failure);
  if (turn !== latestTurn) return;
  const focused = main.contains(document.activeElement) && document.activeElement.getAttribute("name");
  const hasMoved = ["project", "page", "id"].some((part) => route[part] !== shown[part]);
  shown = route;
  if (!route.id) rememberList(route);
  fill(main, content).ariaBusy = null;
  document.title = `${words(route.page)} · ${route.project} · Factkeep`;
  const row = returnToPlace(main);
  const again = !hasMoved && focused && main.querySelector(`[name="${CSS.escape(focused)}"]`);
  (again || row || main.querySelector("h1")).focus({ preventScroll: true });
  showWaiting(root.querySelector(".waiting"));
}

async function render(route) {
  if (!PAGES.has(route.page)) throw new Refusal("The console has no such page.", { status: 404 });
  return PAGES.get(route.page)(route);
}

function failure(error) {
  if (!(error instanceof Refusal)) reportError(error);
  const isLasting = error.status >= 400 && error.status < 500;
  const wayOut = isLasting ? h("a.button", { href: "#/" }, "Go to the overview") : button("Try again", show);
  return [
    heading(error.status === 404 ? "Not found" : "Something went wrong"),
    card(null, empty("This page could not be shown", error.message, wayOut)),
  ];
}

useTheme();
addEventListener("hashchange", () => {
  closeDialogs();
  navigate();
});
addEventListener("refresh", () => session.projects.length && show());
addEventListener("unauthorized", () => {
  if (root.querySelector(".shell")) signOut(new Refusal("The token is no longer accepted. Sign in again."));
});
for (const name of ["storage", "pageshow"]) addEventListener(name, () => wasSignedOutElsewhere() && signOut());
addEventListener("keydown", onShortcut);
navigate();
