// A decision is previewed, applied exactly as it was shown, and answered with a receipt.

import { at, post } from "../../lib/api.js";
import { dialog } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { count, moment } from "../../lib/format.js";
import { badge, banner, facts, field, meta, said } from "../../lib/parts.js";
import { refresh } from "../../lib/route.js";

export async function previewPlan(decisions, notice) {
  const { plan_id, changes } = await post("/plans/preview", { decisions });
  dialog({
    title: "Preview the plan",
    action: "Apply",
    content: [
      notice,
      h("p.muted", `Nothing has changed yet. Applying it changes ${count(changes.length, "belief")}:`),
      changeRows(changes, ({ after }) => after),
      field("Reason (optional)", h("input", { name: "reason", autofocus: true }), "Kept in the ledger."),
    ],
    async submit({ reason }) {
      const shown = changes.map(({ belief_id }) => belief_id);
      try {
        showReceipt(await post(at`/plans/${plan_id}/apply`, { decisions, shown, reason }));
      } catch (error) {
        if (error.status !== 409) throw error;
        await previewPlan(
          decisions,
          banner("note", "These beliefs changed after the preview, so nothing was applied. This is the plan now."),
        );
      }
      refresh();
    },
  });
}

function changeRows(changes, outcome) {
  const row = (change) =>
    h(
      "li.row.change",
      h(
        ".grow",
        said(change.statement ?? "Erased"),
        meta(
          h("code", change.handle),
          !change.do && "follows from the decision",
          change.recalled_as?.length > 0 && `still recalled as ${change.recalled_as.join(", ")}`,
        ),
      ),
      h(".actions", badge(change.before), "→", badge(outcome(change))),
    );
  return h("ul.rows", changes.map(row));
}

function showReceipt({ plan_id, applied_at, actor, reason, changes, still_recallable, ledger }) {
  dialog({
    title: "Receipt",
    content: [
      still_recallable
        ? banner("note", "Applied, but a belief that it retired can still be recalled.")
        : banner("done", "Applied, and read back from the database. Nothing that it retired can be recalled."),
      changeRows(changes, ({ now }) => now),
      facts({
        Applied: [moment(applied_at), ", by ", said(actor)],
        Reason: said(reason),
        Ledger: [`Entry ${ledger.seq}, hash `, h("code", { title: ledger.hash }, `${ledger.hash.slice(0, 16)}…`)],
        "Read it again": h("code", `factkeep receipt ${plan_id}`),
      }),
    ],
  });
}
