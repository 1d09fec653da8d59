// The search form and its hits. The address holds the query, so Back and bookmarks work.

import { ask, count, element, find, place, report, say, showLock } from "./common.js";
import { openReader } from "./reader.js";

const HITS_AT_FIRST = 10;
const MOST_HITS = 1000;
const { q: box, mode: modes } = find("#search").elements;
const results = find("#results");
let defaultMode = "hybrid";
let shown = { q: "", mode: defaultMode, k: HITS_AT_FIRST };

function card(hit, note) {
  const headings = hit.headings.slice(-2).join(" › ");
  const paragraphs = hit.text.split(/(?<=\n\n)(?=\S)/).map((text) => element("span", {}, text));
  const button = element(
    "button",
    { className: "hit", onclick: () => openReader(hit).catch(report) },
    element(
      "span",
      { className: "source" },
      element("bdi", {}, place(hit)),
      hit.stale && element("span", { className: "note", title: "Its file is unreadable" }, "stale"),
      note,
      element("span", { className: "score", title: "Score" }, hit.score.toFixed(2)),
    ),
    headings && element("span", { className: "headings", dir: "auto" }, headings),
    element("span", { className: "passage", dir: "auto" }, ...paragraphs),
  );
  return element("li", {}, button);
}

function column(title, hits, others, otherName) {
  const cards = hits.map((hit, rank) => {
    const there = others.findIndex((other) => other.chunk_id === hit.chunk_id);
    const text = there < 0 ? "only here" : `no. ${there + 1} in ${otherName}`;
    const className = there < 0 ? "note only" : "note";
    return card(hit, there !== rank && element("span", { className }, text));
  });
  return element("section", {}, element("h2", {}, title), element("ol", {}, ...cards));
}

async function ranked({ q, mode, k }) {
  const { hits } = await ask("search", { q, mode, k }, "hits");
  const summary = hits.length ? count(hits.length, "hit") : "No chunk matches.";
  return { hits, summary, lists: [element("ol", {}, ...hits.map((hit) => card(hit)))] };
}

async function compared({ q, k }) {
  const { hits, naive, method, documents } = await ask("compare", { q, k }, "hits");
  const summary = `Dense search of the ${count(documents, "document")} with naive vectors`;
  const lists = [
    column(`With context (${method})`, hits, naive, "naive"),
    column("Each chunk alone (naive)", naive, hits, method),
  ];
  return { hits, summary, lists };
}

function display({ hits = [], summary = "", lists = [] }) {
  results.replaceChildren(...lists);
  find("#more").hidden = hits.length < shown.k || shown.k >= MOST_HITS;
  say(summary);
}

async function show(wanted) {
  shown = wanted;
  document.title = wanted.q ? `${wanted.q} · latechunk` : "latechunk";
  if (!wanted.q) return display({});
  say("Searching…");
  try {
    display(await (wanted.mode === "compare" ? compared : ranked)(wanted));
  } catch (error) {
    if (error.name !== "AbortError") display({});
    report(error);
  }
}

async function showStatus() {
  const status = await ask("status");
  const sizes = [count(status.documents, "document"), count(status.chunks, "chunk")];
  find("#summary").textContent = [...sizes, `generation ${status.generation}`].join(" · ");
  find("#compare").hidden = !status.can_compare;
  defaultMode = status.mode;
}

function showAddress() {
  const asked = new URLSearchParams(location.search);
  box.value = asked.get("q") ?? box.value;
  modes.value = asked.get("mode") ?? defaultMode;
  return show({ q: asked.get("q") ?? "", mode: modes.value || defaultMode, k: HITS_AT_FIRST });
}

function search() {
  const query = `?${new URLSearchParams({ q: box.value, mode: modes.value || defaultMode })}`;
  history[box.value === shown.q ? "replaceState" : "pushState"](null, "", query);
  showAddress();
  showStatus().catch(report);
}

const start = () => showStatus().then(showAddress).catch(report);

find("#search").onsubmit = (event) => {
  event.preventDefault();
  search();
};
find("#search fieldset").onchange = () => box.value && search();
find("#more").onclick = async () => {
  const seen = shown.k;
  await show({ ...shown, k: Math.min(2 * seen, MOST_HITS) });
  results.querySelectorAll(".hit")[seen]?.focus();
};
find("#unlock").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", event.target.elements.token.value);
  event.target.reset();
  showLock(false);
  start();
};
window.onpopstate = showAddress;

document.onkeydown = (event) => {
  if (find("#reader").open || event.ctrlKey || event.metaKey || event.altKey) return;
  const stops = [box, ...results.querySelectorAll(".hit")];
  const at = stops.indexOf(event.target);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const isSlash = event.key === "/" && !event.target.matches("[type=search], [type=password]");
  const next = isSlash ? box : step && at >= 0 && stops[at + step];
  if (!next) return;
  event.preventDefault();
  next.focus();
  if (isSlash) box.select();
};

start();
