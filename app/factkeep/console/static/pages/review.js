// What waits for a person's decision.

import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { button, heading, tabs } from "../lib/parts.js";
import { link, refresh } from "../lib/route.js";
import { approvalsPanel } from "./review/approvals.js";
import { auditPanel } from "./review/audit.js";
import { disputesPanel } from "./review/disputes.js";
import { doubtsPanel } from "./review/doubts.js";
import { obligationsPanel } from "./review/obligations.js";

const QUEUES = [
  { name: "disputes", title: "Disputes", panel: disputesPanel },
  { name: "approvals", title: "Held calls", panel: approvalsPanel, query: { status: "pending" } },
  { name: "doubts", title: "To verify", panel: doubtsPanel },
  // Most of them the model meets by itself, so they are not counted beside "Review".
  { name: "obligations", title: "Obligations", panel: obligationsPanel, isAside: true },
  { name: "audit", title: "Audit", panel: auditPanel, path: "/audit/disagreements", query: { mark: "none" } },
];
const MOST_COUNTED = 99;

/** How many wait in each queue; null for one that could not be read, whose own tab then says why. */
const waiting = (queues = QUEUES) =>
  Promise.all(
    queues.map(({ name, path = `/${name}`, query }) =>
      get(path, { ...query, limit: MOST_COUNTED + 1 }).then(
        ({ data }) => data.length,
        () => null,
      ),
    ),
  );
const counted = (size) => (size > MOST_COUNTED ? `${MOST_COUNTED}+` : size || "");

export async function showWaiting(element) {
  const sizes = await waiting(QUEUES.filter(({ isAside }) => !isAside));
  fill(element, counted(sizes.reduce((sum, size) => sum + size, 0)));
}

export async function reviewPage(route) {
  const { id } = route;
  const sizes = await waiting();
  const open =
    QUEUES.find(({ name }) => name === id) ??
    QUEUES.find(({ isAside }, index) => !isAside && sizes[index]) ??
    QUEUES[0];
  // Named in the address, so that deciding the last item of a queue does not jump to another.
  if (!id && location.hash === link("review"))
    history.replaceState(history.state, "", link("review", { id: open.name }));
  const tab = (queue, index) => [
    [queue.title, sizes[index] > 0 && [" ", h("span.badge", counted(sizes[index]))]],
    link("review", { id: queue.name }),
    queue === open,
  ];
  return [
    heading("Review", "What waits for a person's decision.", button("Refresh", refresh)),
    tabs("Queues", QUEUES.map(tab)),
    await open.panel({ ...route, id: open.name }),
  ];
}
