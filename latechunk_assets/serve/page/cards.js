// A card for each hit, in one list or in two side by side.

import { linkTo } from "./address.js";
import { laidOut } from "./blocks.js";
import { count, element, place } from "./common.js";
import { openPassage } from "./reader.js";

const COPIES_NAMED = 3;
const LONGEST_CLICK = 5; // In pixels. Anything longer is a drag.

const tag = (text, properties = {}) => element("span", { className: "note", ...properties }, text);

function copies({ copies = [] }) {
  const rest = copies.length - COPIES_NAMED;
  const names =
    copies.slice(0, COPIES_NAMED).join(", ") + (rest > 0 ? ` and ${count(rest, "other")}` : "");
  return copies.length && element("p", { className: "copies" }, `Also in ${names}`);
}

function card(hit, note) {
  const headings = hit.headings.slice(-2).join(" › ") || hit.title;
  const link = element(
    "a",
    { href: linkTo({ chunk: hit.chunk_id }) },
    element("bdi", {}, place(hit)),
  );
  const made = element(
    "li",
    { className: "hit" },
    element(
      "p",
      { className: "source" },
      link,
      hit.stale && tag("stale", { title: "Its file can no longer be read" }),
      note,
      element("span", { className: "score", title: "Score" }, hit.score.toFixed(2)),
    ),
    headings && element("h2", { className: "headings", dir: "auto" }, headings),
    element("div", { className: "passage prose" }, laidOut(hit.blocks)),
    copies(hit),
  );
  let pressed;
  made.onpointerdown = (event) => (pressed = event);
  made.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const { x, y } = (event.detail && pressed) || event;
    if (Math.hypot(event.x - x, event.y - y) > LONGEST_CLICK) return;
    link.focus({ preventScroll: true }); // The reader gives the focus back to here.
    openPassage(hit.chunk_id);
  };
  return made;
}

export const list = (hits, noteOf = () => null) =>
  element("ol", {}, ...hits.map((hit, rank) => card(hit, noteOf(hit, rank))));

export function column(title, hits, others, otherName) {
  const noteOf = (hit, rank) => {
    const there = others.findIndex((other) => other.chunk_id === hit.chunk_id);
    if (there < 0) return tag("only here", { className: "note only" });
    return there !== rank && tag(`no. ${there + 1} in ${otherName}`);
  };
  return element("section", {}, element("h2", {}, title), list(hits, noteOf));
}
