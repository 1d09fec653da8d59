// The hits of the search that the address names.

import { address, go, onAddress } from "./address.js";
import { column, list } from "./cards.js";
import { count, element, find, reportIn, say } from "./common.js";
import { ask, cancel } from "./server.js";
import { defaultMode } from "./status.js";

const HITS_AT_FIRST = 10;
const MOST_HITS = 1000;
const WEAK =
  "Nothing matches well. These are the nearest passages, but they may not hold the answer.";
const { q: box, mode: modes } = find("#search").elements;
const [results, message, more, moreMessage] = ["#results", "#message", "#more", "#more + p"].map(
  find,
);
// Which search the list shows, and which one the form was last set to.
let shown = { name: null, summary: "" };
let followed = null;

const wantedAt = ({ q, mode, path, where, k }) => ({
  q,
  mode: mode ?? defaultMode,
  path,
  where,
  k: k ?? HITS_AT_FIRST,
});

async function ranked(wanted) {
  const { hits, weak, notes = [] } = await ask("search", { ...wanted, blocks: true }, "hits");
  const summary = hits.length ? count(hits.length, "hit") : "Nothing matches.";
  return {
    hits,
    summary,
    notes: weak && hits.length ? [WEAK, ...notes] : notes,
    lists: [list(hits)],
  };
}

async function compared(wanted) {
  const { hits, naive, method, documents, notes } = await ask(
    "compare",
    { ...wanted, mode: null },
    "hits",
  );
  const lists = [
    column(`With context (${method})`, hits, naive, "naive"),
    column("Each chunk alone (naive)", naive, hits, method),
  ];
  return { hits, summary: `Dense search of ${count(documents, "document")}`, notes, lists };
}

const fetchHits = (wanted) => (wanted.mode === "compare" ? compared : ranked)(wanted);

function display(wanted, { hits = [], summary = "", notes = [], lists = [] }) {
  shown = { name: JSON.stringify(wanted), summary };
  results.replaceChildren(...lists);
  results.ariaBusy = "false";
  find("#notes").replaceChildren(...notes.map((note) => element("p", {}, note)));
  more.hidden = !wanted || hits.length < wanted.k || wanted.k >= MOST_HITS;
  say(message, summary);
  say(moreMessage, "");
}

async function show(wanted) {
  const name = JSON.stringify(wanted);
  document.title = wanted.q ? `${wanted.q} · latechunk` : "latechunk";
  if (name === followed) return;
  // What is typed while the page starts stays in the box.
  if (wanted.q || followed) box.value = wanted.q;
  modes.value = wanted.mode;
  followed = name;
  cancel("hits");
  if (!wanted.q.trim()) return display(wanted, {});
  results.ariaBusy = String(name !== shown.name);
  say(message, name === shown.name ? shown.summary : "Searching…");
  if (name === shown.name) return;
  try {
    display(wanted, await fetchHits(wanted));
  } catch (error) {
    if (error.name !== "AbortError") display(null, {});
    reportIn(message)(error);
  }
}

// The address changes only once the hits have come, so a failure leaves all as it was.
async function showMore() {
  const seen = wantedAt(address());
  const wanted = { ...seen, k: Math.min(2 * seen.k, MOST_HITS) };
  say(moreMessage, "Searching…");
  display(wanted, await fetchHits(wanted));
  go({ k: wanted.k }, { replace: true });
  results.querySelectorAll(".source a")[seen.k]?.focus();
}

// The next change of address searches again, even for the same words.
export function forgetHits() {
  shown.name = followed = null;
}

export function search(changes = {}, options = {}) {
  forgetHits();
  go({ q: box.value, mode: modes.value || defaultMode, k: null, chunk: null, ...changes }, options);
}

onAddress((at) => show(wantedAt(at)));
more.onclick = () => results.ariaBusy !== "true" && showMore().catch(reportIn(moreMessage));
