// Who is trusted, who is admitted, and where requests go.

import { heading, tabs } from "../lib/parts.js";
import { link } from "../lib/route.js";
import { erasurePanel } from "./manage/erasure.js";
import { keysPanel } from "./manage/keys.js";
import { projectsPanel } from "./manage/projects.js";
import { sourcesPanel } from "./manage/sources.js";
import { tokensPanel } from "./manage/tokens.js";

const PANELS = [
  { name: "sources", title: "Sources", panel: sourcesPanel },
  { name: "keys", title: "Keys", panel: keysPanel },
  { name: "tokens", title: "Tokens", panel: tokensPanel },
  { name: "projects", title: "Projects", panel: projectsPanel },
  { name: "erase", title: "Erase a user", panel: erasurePanel },
];

export async function managePage(route) {
  const open = PANELS.find(({ name }) => name === route.id) ?? PANELS[0];
  const tab = (each) => [each.title, link("manage", { id: each.name }), each === open];
  return [
    heading("Manage", "Who is trusted, who is admitted, and where requests go."),
    tabs("Manage", PANELS.map(tab)),
    await open.panel(route),
  ];
}
