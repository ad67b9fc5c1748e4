// Imports a file or a folder in two steps: a dry run to look at, then the import itself.

import { Refusal } from "../../lib/api.js";
import { dialog, reasonField } from "../../lib/dialog.js";
import { fill, h } from "../../lib/dom.js";
import { count, number, words } from "../../lib/format.js";
import { badge, banner, button, field, filledIn, meta, said, select, toast } from "../../lib/parts.js";
import { refresh } from "../../lib/route.js";
import { session } from "../../lib/session.js";
import { internalChoice, provenanceFields } from "./add.js";
import { readingChoices, withLabels } from "./reading.js";
import { chosen, upload } from "./upload.js";

const OUTCOMES = ["added", "updated", "unchanged", "superseded", "retired"];
const LONG_LIST = 2000;

export async function importBeliefs(onImported) {
  const { project } = session;
  const help = "A spreadsheet, CSV or JSON Lines file, a document, or a zip. Importing it again updates its beliefs.";
  const file = h("input", { name: "file", type: "file", onchange: () => (folder.value = "") });
  const folder = h("input", { type: "file", webkitdirectory: true, onchange: () => (file.value = "") });
  const [status, reading] = [h("div", { role: "status" }), readingChoices()];
  dialog({
    title: "Import beliefs",
    action: "Preview",
    content: [
      field("File", file, help),
      field("Or a folder", folder),
      await provenanceFields(),
      internalChoice(),
      reading.folded,
    ],
    below: [reading.offered, status],
    async submit({ file: _, source, as_of, valid_until, internal, ...choices }) {
      const { filename, body } = await chosen(file.files[0], [...folder.files]);
      const fixed = { filename, source, as_of, valid_until, internal: internal && true };
      const send = (more, shownIn, { offer }) =>
        upload(project, body, { ...fixed, ...more }, (at) => fill(shownIn, progress(at)))
          .catch((error) => {
            offer([error.message])?.focus();
            throw new Refusal(withLabels(error.message), error);
          })
          .finally(() => fill(shownIn));
      const report = await send({ ...choices, dry_run: true }, status, reading);
      // Cancelled while it was being read.
      if (status.isConnected) preview({ report, choices, send, project, onImported });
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

function details(report, listMore) {
  const { not_in_force, still_in_force, rivals_pending, skipped, removed, notes, changes } = report;
  const row = ({ change, statement, status, place, reason }) =>
    h(
      "li.row",
      h(".grow", said(statement), meta(place && said(place), status, change === "unchanged" && said(reason))),
      badge(change),
    );
  const fileRow = (name, why, outcome) => h("li.row", h(".grow", said(name), meta(why && said(why))), badge(outcome));
  const rows = [
    ...skipped.map(({ file, reason }) => fileRow(file, withLabels(reason), "skipped")),
    ...removed.map((name) => fileRow(name, "", "gone")),
    ...changes.map(row),
  ];
  const made = report.added + report.updated + report.superseded + report.retired;
  const listed = changes.filter(({ change }) => change !== "unchanged").length;
  return [
    not_in_force > 0 && banner("note", `Not in force: ${number(not_in_force)} of them.`),
    still_in_force > 0 && banner("note", `No longer in it, but still in force: ${number(still_in_force)}.`),
    rivals_pending > 0 && banner("note", `${number(rivals_pending)} are still being searched for rivals. See Review.`),
    notes.length + rows.length > 0 &&
      h(
        ".scrolling",
        { tabindex: 0 },
        notes.map((note) => banner("note", said(withLabels(note)))),
        h("ul.rows", rows),
      ),
    listed < made &&
      h(
        ".actions",
        h("span.muted.grow", `Only ${number(listed)} of the ${number(made)} changes are listed.`),
        listMore && button(made > LONG_LIST ? "List more" : "List all", listMore),
      ),
  ];
}

function preview({ report, choices, send, project, onImported }) {
  const [shown, status, reading] = [h(".stack"), h("div", { role: "status" }), readingChoices(choices)];
  let [listed, previewing] = [undefined, Promise.resolve()];
  const chosenNow = () => {
    const { reason: _, ...now } = filledIn(shown.closest("form"));
    return now;
  };
  const isPreviewed = () => {
    const now = chosenNow();
    return Object.keys({ ...now, ...choices }).every((name) => now[name] === choices[name]);
  };
  const show = () => {
    reading.offer([...report.notes, ...report.skipped.map(({ reason }) => reason)]);
    return fill(
      shown,
      h(
        "p",
        "Nothing is stored yet. Importing ",
        h("strong", said(report.name)),
        ` into ${project}: ${summary(report)}.`,
      ),
      details(report, !listed && (() => lookAgain((listed = LONG_LIST)))),
    );
  };
  // One at a time, so that the preview on show is always that of `choices`.
  const lookAgain = () =>
    (previewing = previewing.then(async () => {
      const wanted = chosenNow();
      try {
        report = await send({ ...wanted, dry_run: true, show: listed }, status, reading);
        choices = wanted;
        show();
      } catch (error) {
        choices = { failed: true };
        fill(shown, banner("error", error.message));
      }
    }));
  const earlier = report.may_replace.map(({ name, shared, beliefs }) => [
    name,
    `${name} (${number(shared)} of its ${count(beliefs, "belief")} in common)`,
  ]);
  const replacing =
    earlier.length > 0 &&
    field(
      "It replaces",
      select({ name: "replaces" }, [["", "Nothing: keep both"], ...earlier], ""),
      "This looks like a new edition of an earlier import. What only that one says is retired if you choose it.",
    );
  dialog({
    title: "Preview the import",
    action: "Import",
    content: [
      h(".stack", { onchange: lookAgain }, replacing, show(), reading.offered, reading.folded),
      reasonField({ required: false }),
      status,
    ],
    async submit({ reason }) {
      if (!isPreviewed()) {
        await lookAgain();
        throw new Refusal("Nothing was imported, since your choices had changed. Look at the preview, then import.");
      }
      const result = await send({ ...choices, reason, show: listed }, status, reading);
      const done = `Imported: ${summary(result)}.`;
      const hasMore = result.files > 1 || result.skipped.length || result.rivals_pending || result.still_in_force;
      if (hasMore || summary(result) !== summary(report)) {
        return dialog({ title: "Import report", content: [banner("done", done), details(result)], onClose: refresh });
      }
      toast(done);
      onImported();
    },
  });
}
