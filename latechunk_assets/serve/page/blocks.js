// Elements for text that the server has laid out. Only this file chooses their tags.

import { element } from "./common.js";

const STYLES = { strong: "strong", em: "em", s: "s", code: "code", word: "mark" };
const PROSE = { paragraph: "p", heading: "h3", quote: "blockquote", code: "pre" };

function styled({ text, styles }) {
  const wrap = (inner, style) =>
    style === "hit"
      ? element("span", { className: "found" }, inner)
      : element(STYLES[style], {}, inner);
  return styles.reduceRight(wrap, text);
}

const text = (tag, runs, properties = {}) =>
  element(tag, { dir: "auto", ...properties }, ...runs.map(styled));

function item({ runs, label, depth }) {
  const made = element(
    "li",
    { dir: "auto" },
    element("span", {}, label),
    text("div", runs, { dir: "" }),
  );
  made.style.setProperty("--depth", depth);
  return made;
}

function table({ runs, header, rows }) {
  const width = rows.reduce((most, cells) => Math.max(most, cells.length), header.length);
  const isText = (cell = []) => cell.some((run) => /\p{L}{3}|.{20}/u.test(run.text));
  const columns = Array.from({ length: width }, (_, number) => ({
    className: rows.some((cells) => isText(cells[number])) ? "" : "figures",
  }));
  const row = (tag, cells) => {
    const cell = (runs = [], column) =>
      text(runs.length ? tag : "td", runs, { ...column, dir: "" });
    return element("tr", {}, ...columns.map((column, number) => cell(cells[number], column)));
  };
  const body = element("tbody", {});
  for (const cells of rows) body.append(row("td", cells));
  const head = header.length && element("thead", {}, row("th", header));
  const whole = element("table", {}, runs.length && text("caption", runs), head, body);
  // A wide table scrolls, so the keyboard must be able to reach it.
  return element("div", { className: "table", dir: "auto", tabIndex: 0 }, whole);
}

export function laidOut(blocks) {
  const all = document.createDocumentFragment();
  for (const block of blocks) {
    if (block.kind === "item") {
      if (all.lastChild?.tagName !== "UL") all.append(element("ul", {}));
      all.lastChild.append(item(block));
    } else if (block.kind === "page") {
      all.append(element("p", { className: "page" }, `Page ${block.label}`));
    } else {
      all.append(block.kind === "table" ? table(block) : text(PROSE[block.kind], block.runs));
    }
  }
  return all;
}
