// A decision is previewed, applied exactly as it was shown, and answered with a receipt.

import { at, post } from "../../lib/api.js";
import { dialog, reasonField } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { count, moment } from "../../lib/format.js";
import { badge, banner, by, facts, meta, said, toast } from "../../lib/parts.js";
import { refresh } from "../../lib/route.js";

/** `done` takes the place of the receipt, where that has nothing to warn of. */
export async function previewPlan(decisions, options = {}, stale = null) {
  const { title = "Preview the plan", action = "Apply", danger, about, required = false, done } = options;
  const { plan_id, changes } = await post("/plans/preview", { decisions });
  const rising = changes.filter((each) => !each.do && each.after === "current" && each.before !== "current");
  dialog({
    title,
    action,
    danger,
    content: [
      stale && banner("note", "These beliefs changed after the preview, so nothing was applied. This is the plan now."),
      rising.map(({ statement }) =>
        banner("note", "Replies will then be held to this instead: ", h("strong", said(statement))),
      ),
      h("p.muted", `Nothing has changed yet. This changes ${count(changes.length, "belief")}. `, about),
      changeRows(changes, ({ after }) => after),
      reasonField({ required, autofocus: true, value: stale?.reason }),
    ],
    async submit({ reason }) {
      const shown = changes.map(({ belief_id }) => belief_id);
      try {
        const receipt = await post(at`/plans/${plan_id}/apply`, { decisions, shown, reason });
        if (done && !receipt.still_recallable) toast(done);
        else showReceipt(receipt);
      } catch (error) {
        if (error.status !== 409) throw error;
        await previewPlan(decisions, options, { reason });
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

export function showReceipt({ plan_id, applied_at, actor, reason, changes, still_recallable, ledger }) {
  dialog({
    title: "Receipt",
    content: [
      still_recallable
        ? banner("note", "Applied, but a belief that it retired can still be recalled.")
        : banner("done", "Applied, and read back from the database. Nothing that it retired can be recalled."),
      changeRows(changes, ({ now }) => now),
      facts({
        Applied: [moment(applied_at), ", ", by(actor)],
        Reason: said(reason),
        Ledger: [`Entry ${ledger.seq}, hash `, h("code", { title: ledger.hash }, `${ledger.hash.slice(0, 16)}…`)],
        "Read it again": h("code", `factkeep receipt ${plan_id}`),
      }),
    ],
  });
}
