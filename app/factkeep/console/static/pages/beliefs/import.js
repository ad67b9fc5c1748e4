// Imports a file or a folder in two steps: a dry run to look at, then the import itself.

import { dialog } from "../../lib/dialog.js";
import { fill, h } from "../../lib/dom.js";
import { count, number, words } from "../../lib/format.js";
import { badge, banner, busy, field, meta, said, select, toast } from "../../lib/parts.js";
import { go, refresh } from "../../lib/route.js";
import { session } from "../../lib/session.js";
import { provenanceFields } from "./add.js";
import { chosen, upload } from "./upload.js";

const OUTCOMES = ["added", "updated", "unchanged", "superseded", "retired"];

export async function importBeliefs() {
  const { project } = session;
  const help = "A spreadsheet, CSV or JSON Lines file, a document, or a zip. Importing it again updates its beliefs.";
  const file = h("input", { name: "file", type: "file", onchange: () => (folder.value = "") });
  const folder = h("input", { type: "file", webkitdirectory: true, onchange: () => (file.value = "") });
  const status = h("div", { role: "status" });
  dialog({
    title: "Import beliefs",
    action: "Preview",
    content: [field("File", file, help), field("Or a folder", folder), await provenanceFields(), status],
    async submit({ file: _, ...options }) {
      const { filename, body } = await chosen(file.files[0], [...folder.files]);
      const send = (more, shownIn) =>
        upload(project, body, { ...options, filename, ...more }, (at) => fill(shownIn, progress(at))).finally(() =>
          fill(shownIn),
        );
      confirm(await send({ dry_run: true }, status), send, project);
    },
  });
}

function progress({ stage, done, total }) {
  const label = total ? `${words(stage)}: ${number(done)} of ${number(total)}` : "Reading";
  return field(label, h("progress", total ? { max: total, value: done } : {}));
}

function summary(report) {
  const counts = OUTCOMES.filter((name) => report[name]).map((name) => `${number(report[name])} ${name}`);
  return (counts.join(", ") || "no beliefs") + (report.files > 1 ? `, from ${count(report.files, "file")}` : "");
}

function details(report) {
  const { not_in_force, still_in_force, rivals_pending, skipped, removed, notes, changes } = report;
  const row = ({ change, statement, status, place, reason }) =>
    h(
      "li.row",
      h(".grow", said(statement), meta(place && said(place), status, change === "unchanged" && said(reason))),
      badge(change),
    );
  const fileRow = (name, why, outcome) => h("li.row", h(".grow", said(name), meta(why && said(why))), badge(outcome));
  const rows = [
    ...skipped.map(({ file, reason }) => fileRow(file, reason, "skipped")),
    ...removed.map((name) => fileRow(name, "", "gone")),
    ...changes.map(row),
  ];
  return [
    not_in_force > 0 && banner("note", `Not in force: ${number(not_in_force)} of them.`),
    still_in_force > 0 && banner("note", `No longer in it, but still in force: ${number(still_in_force)}.`),
    rivals_pending > 0 && banner("note", `${number(rivals_pending)} are still being searched for rivals. See Review.`),
    notes.length + rows.length > 0 &&
      h(
        ".scrolling",
        { tabindex: 0 },
        notes.map((note) => banner("note", said(note))),
        h("ul.rows", rows),
      ),
  ];
}

function confirm(first, send, project) {
  const [shown, status] = [h(".stack"), h("div", { role: "status" })];
  // The choice that the preview on show was made with.
  let replaces = "";
  const show = (report) =>
    fill(
      shown,
      h("p", "Nothing is stored yet. Importing ", h("strong", said(report.name)), ` into ${project}: ${summary(report)}.`),
      details(report),
    );
  const choose = async ({ target }) => {
    await busy(target.form, async () => {
      const wanted = target.value;
      show(await send({ dry_run: true, replaces: wanted }, status));
      replaces = wanted;
    });
    target.value = replaces;
  };
  const earlier = first.may_replace.map(({ name, shared, beliefs }) => [
    name,
    `${name} (${number(shared)} of its ${count(beliefs, "belief")} in common)`,
  ]);
  dialog({
    title: "Preview the import",
    action: "Import",
    content: [
      earlier.length > 0 &&
        field(
          "It replaces",
          select({ onchange: choose }, [["", "Nothing: keep both"], ...earlier], ""),
          "This looks like a new edition of an earlier import. What only that one says is retired if you choose it.",
        ),
      show(first),
      status,
    ],
    async submit() {
      const report = await send({ replaces }, status);
      const done = `Imported: ${summary(report)}.`;
      const hasMore = report.files > 1 || report.skipped.length || report.rivals_pending || report.still_in_force;
      if (hasMore || summary(report) !== summary(first)) {
        return dialog({ title: "Import report", content: [banner("done", done), details(report)], onClose: refresh });
      }
      toast(done);
      go("beliefs");
    },
  });
}
