// Imports a file in two steps: a dry run to look at, then the import itself.

import { call } from "../../lib/api.js";
import { dialog } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { number } from "../../lib/format.js";
import { badge, banner, field, meta, said, toast } from "../../lib/parts.js";
import { go } from "../../lib/route.js";
import { session } from "../../lib/session.js";
import { provenanceFields } from "./add.js";

const OUTCOMES = ["added", "updated", "unchanged", "superseded", "retired"];

export async function importBeliefs() {
  const { project } = session;
  const help =
    "A spreadsheet, CSV or JSON Lines file, or a document. Importing a file of the same name again updates its beliefs.";
  dialog({
    title: "Import beliefs",
    action: "Preview",
    content: [
      field("File", h("input", { name: "file", type: "file", required: true }), help),
      await provenanceFields(),
    ],
    async submit({ file, ...options }) {
      // Read once, so that what is imported is what was previewed, even if the file is saved again meanwhile.
      const body = new Blob([await file.arrayBuffer()]);
      const send = async (dry_run) => {
        const query = { ...options, filename: file.name, dry_run };
        return (await call("POST", "/beliefs/import", { project, body, query })).json();
      };
      confirm(await send(true), send, project);
    },
  });
}

function summary(report) {
  const counts = OUTCOMES.filter((name) => report[name]).map((name) => `${number(report[name])} ${name}`);
  return counts.join(", ") || "no beliefs";
}

function confirm(report, send, project) {
  const row = ({ change, statement, status, place }) =>
    h("li.row", h(".grow", said(statement), meta(place && said(place), status)), badge(change));
  dialog({
    title: "Preview the import",
    action: "Import",
    content: [
      h(
        "p",
        "Nothing is stored yet. Importing ",
        h("strong", said(report.name)),
        ` into ${project}: ${summary(report)}.`,
      ),
      report.not_in_force > 0 && banner("note", `${number(report.not_in_force)} of them would not be in force.`),
      report.notes.map((note) => banner("note", said(note))),
      report.changes.length > 0 && h(".scrolling", { tabindex: 0 }, h("ul.rows", report.changes.map(row))),
    ],
    async submit() {
      toast(`Imported: ${summary(await send(false))}.`);
      go("beliefs");
    },
  });
}
