// Numbers, times and the API's names, in words for a person.

import { h } from "./dom.js";

export const VERDICTS = {
  passed: "The reply was delivered unchanged.",
  logged: "The reply was delivered unchanged. The policy only records these findings.",
  unchecked: "The reply was delivered, but a check that applied could not run.",
  repaired: "The first reply was withheld. The caller got a second one that passed.",
  annotated: "The reply was delivered, and its findings noted.",
  held: "A tool call was held for approval. The caller got a notice in its place.",
  blocked: "The offending words were withheld from the caller.",
  failed: "The exchange ended in an error.",
};

// What a finding did, the weightiest first.
export const ACTIONS = { block: "Blocked", hold: "Held", annotate: "Annotated", repair: "Repaired", log: "Logged" };

export const CHECKS = {
  contradiction: "Says what a belief or the evidence rules out.",
  citation: "Cites something that does not exist, or does not say that.",
  drift: "Reverses an answer that it gave from evidence.",
  no_evidence: "Gives specifics after a lookup that found nothing.",
  figure: "Gives a figure that is not in the evidence.",
  action: "Reports an action that no tool result bears out.",
  unsupported: "Makes any claim that the evidence does not support.",
  irreversible: "Calls an irreversible tool with arguments that are not well grounded.",
};

export const causes = (unchecked) => unchecked.join(", ").replaceAll("_", " ");
export const words = (name) => name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

const FAILURES = {
  caller_hung_up: "The caller hung up before the reply was finished.",
  upstream_failed: "The connection to the upstream failed, or its reply broke off.",
  upstream_error: "The upstream reported an error.",
};

/** Why an exchange failed. A status below 400 only says that its reply had begun. */
export function causeOf({ error, error_message, status }) {
  const cause = error_message ?? FAILURES[error ?? "upstream_error"] ?? `${words(error)}.`;
  return status >= 400 ? `${cause} (${status})` : cause;
}

export function percent(share) {
  if (share == null) return "–";
  if (share > 0 && share < 0.001) return "<0.1%";
  return share.toLocaleString("en", { style: "percent", maximumFractionDigits: 1 });
}

export function duration(ms) {
  if (ms == null) return "–";
  return ms >= 1000 ? `${+(ms / 1000).toFixed(1)} s` : `${+ms.toFixed(ms < 10 ? 1 : 0)} ms`;
}

/** A claim's date is a day in UTC. Read in the browser's zone, it could become the day before. */
export const day = (iso) => new Date(iso).toLocaleDateString(undefined, { dateStyle: "medium", timeZone: "UTC" });
export const moment = (iso) => new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

const relative = new Intl.RelativeTimeFormat("en", { style: "short" });
const UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
];

export function ago(iso) {
  const seconds = (new Date(iso) - Date.now()) / 1000;
  const [unit, length] = UNITS.find(([, each]) => Math.abs(seconds) >= each) ?? [];
  const text = unit
    ? relative.format(Math.trunc(seconds / length), unit)
    : seconds > 5
      ? "in under a minute"
      : "just now";
  return h("time", { datetime: iso, title: new Date(iso).toLocaleString() }, text);
}

/** Help text from the API, where backticks enclose code. */
export const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? h("code", part) : part));
