// Keeping records for fewer days deletes the older ones, so they are counted first.

import { call } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { count } from "../../lib/format.js";
import { banner } from "../../lib/parts.js";

const NOUNS = {
  exchanges: "exchange",
  approvals: "held call",
  obligations: "obligation",
  doubts: "review item",
  doubt_reports: "user's report",
  threads: "stored turn",
};

/** Null unless going from one policy to the other shortens the retention period. */
export async function retentionWarning(project, from, { retention_days: days }) {
  if (!(days < from.retention_days)) return null;
  const older = await (await call("GET", "/policy/retention", { project, query: { days } })).json();
  const named = Object.keys(NOUNS).filter((name) => older[name]);
  const lost = new Intl.ListFormat("en").format(named.map((name) => count(older[name], NOUNS[name])));
  const age = `older than ${count(days, "day")}`;
  return banner(
    "note",
    lost
      ? ["This deletes ", h("strong", lost), ` ${age}, within the hour and for good.`]
      : `No exchange is ${age} yet. From now on, each is deleted at that age.`,
    " Beliefs and the ledger stay.",
  );
}
