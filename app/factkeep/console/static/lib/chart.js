// A chart of stacked columns over time, in plain elements so that it fits any width.

import { fill, h } from "./dom.js";
import { moment, words } from "./format.js";

/** Each column has `at`, `parts` as [tone, size] from the bottom up, `notes` as [tone, text], and perhaps `href`. */
export function columnChart({ label, columns, format, wholeNumbers }) {
  const tallest = Math.max(...columns.map(({ parts }) => parts.reduce((sum, [, size]) => sum + size, 0)));
  const top = roundedUp(Math.max(tallest, wholeNumbers ? 2 : 0.2));
  const tip = h(".tip", { hidden: true });
  const column = ({ at, parts, notes, href }, index) => {
    const onpointerenter = () => {
      fill(
        tip,
        h("strong", moment(at)),
        notes.map(([tone, text]) => key(tone, text)),
      );
      tip.hidden = !notes.length;
      tip.dataset.side = index < columns.length / 2 ? "right" : "left";
    };
    const blocks = parts
      .filter(([, size]) => size > 0)
      .map(([tone, size]) => h("span", { "data-tone": tone, style: { height: `${(100 * size) / top}%` } }));
    return h("a", { href: blocks.length ? href : null, tabindex: -1, onpointerenter }, blocks);
  };
  const isDays = new Date(columns.at(-1).at) - new Date(columns[0].at) > 2 * 86_400_000;
  const style = isDays ? { month: "short", day: "numeric" } : { hour: "numeric", minute: "2-digit" };
  const ticks = [0, 1, 2, 3].map((quarter) => columns[Math.round((quarter * columns.length) / 4)].at);
  return h(
    ".chart",
    { role: "img", "aria-label": label },
    h(
      ".scale",
      [top, top / 2, 0].map((value) => h("span", format(value))),
    ),
    h(".plot", { onpointerleave: () => (tip.hidden = true) }, columns.map(column), tip),
    h(
      ".times",
      ticks.map((at) => h("span", new Date(at).toLocaleString(undefined, style))),
    ),
  );
}

export const key = (tone, text = words(tone)) => h("span.key", { "data-tone": tone }, text);

/** A round number at or above the value, whose half is round too. */
function roundedUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return (
    power * [1, 1.2, 1.6, 2, 3, 4, 6, 8, 10].find((step) => step * power >= value && (power > 1 || step % 2 === 0))
  );
}
