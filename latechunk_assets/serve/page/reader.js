// The passage that the address names, marked in its document, and where it came from.

import { go, onAddress } from "./address.js";
import { laidOut } from "./blocks.js";
import { element, find, place, reportIn, say } from "./common.js";
import { ask, cancel } from "./server.js";

const FIRST_MARGIN = 20_000;
const WIDEST_MARGIN = 1_000_000;
const GONE =
  "This passage is no longer in the index: its document was changed or removed. Search again.";
const [reader, scroller, about, message] = [
  "#reader",
  "#reader article",
  "#lineage",
  "#reader .message",
].map(find);
const found = () => find("#text .found");
let shown = null;
let metadata = {};

export const openPassage = (chunk) => go({ chunk }, { state: { isOverList: true } });

async function load(wanted) {
  const passage = await ask("passage", { ...wanted, blocks: true });
  const { chunk, path, original } = passage;
  [shown, metadata] = [wanted, passage.metadata];
  find("#title").textContent = passage.title || chunk.doc_id;
  find("#place").textContent = [place({ ...chunk, path }), ...chunk.headings.slice(-1)].join(" › ");
  const isPdf = /\.pdf$/i.test(path);
  Object.assign(find("#original"), {
    hidden: !original,
    href: isPdf && chunk.page ? `${original}#page=${chunk.page}` : original,
    textContent: isPdf ? "Open the original" : "Download",
  });
  offer(find("#earlier"), passage.more_before, wanted.before);
  offer(find("#later"), passage.more_after, wanted.after);
  find("#text").replaceChildren(laidOut(passage.blocks));
  about.hidden = false;
  say(message, "");
}

function offer(button, isMore, margin) {
  button.hidden = !isMore;
  button.disabled = margin >= WIDEST_MARGIN;
  button.title = button.disabled ? "This is as far from the hit as the page shows." : "";
}

async function show(chunk_id, q) {
  shown = { chunk_id, q, before: FIRST_MARGIN, after: FIRST_MARGIN };
  find("#title").textContent = "Passage";
  for (const part of ["#place", "#text"]) find(part).replaceChildren();
  for (const part of ["#original", "#earlier", "#later", "#lineage"]) find(part).hidden = true;
  about.open = false;
  say(message, "Opening…");
  if (!reader.open) reader.showModal();
  await load(shown);
  found()?.scrollIntoView({ block: "start" });
}

// What is being read stays where it is on the screen.
async function widen(side) {
  const top = () => found()?.getBoundingClientRect().top ?? 0;
  const before = top();
  await load({ ...shown, [side]: Math.min(4 * shown[side], WIDEST_MARGIN) });
  scroller.scrollTop += top() - before;
  scroller.focus({ preventScroll: true });
}

async function showAbout() {
  const list = about.querySelector("dl");
  const add = ([name, value]) => list.append(element("dt", {}, name), element("dd", {}, value));
  const spelled = (it) => (typeof it === "string" ? it : JSON.stringify(it));
  list.replaceChildren();
  for (const [key, value] of Object.entries(metadata))
    add([key, [value].flat().map(spelled).join(", ")]);
  const lineage = await ask("lineage", { id: shown.chunk_id });
  const {
    document: source,
    settings,
    chunks: [chunk],
  } = lineage;
  const facts = {
    File: source.path + (source.line ? `, line ${source.line}` : ""),
    "SHA-256": source.sha256,
    Chunk: `${chunk.chunk_id}, characters ${chunk.start}–${chunk.end}`,
    Chunker: `${settings.chunker.strategy}, up to ${settings.chunker.max_tokens} tokens`,
    Model: `${settings.model.name} @ ${settings.model.revision.slice(0, 12)}`,
    Method: settings.embedding.method,
    Embedded: `${chunk.embedded_at.slice(0, 19).replace("T", " ")} UTC: ${chunk.reason}`,
    Run: chunk.run_id,
    Generation: String(lineage.generation),
  };
  Object.entries(facts).forEach(add);
}

function fail(error) {
  if (error.status !== 401)
    return reportIn(message)(error.status === 404 ? new Error(GONE) : error);
  hide(); // The token is asked for behind the reader.
  reportIn(find("#message"))(error);
}

function hide() {
  ["passage", "lineage"].forEach(cancel);
  shown = null;
  reader.close();
}

onAddress(({ chunk, q }) => {
  if (!chunk) hide();
  else if (chunk !== shown?.chunk_id) show(chunk, q).catch(fail);
});

// Closing it by hand does what Back does, unless a link led straight to the passage.
reader.onclose = () => {
  if (!shown || reader.open) return;
  if (history.state?.isOverList) history.back();
  else go({ chunk: null }, { replace: true });
};
find("#close").onclick = () => reader.close();
find("#earlier").onclick = () => widen("before").catch(fail);
find("#later").onclick = () => widen("after").catch(fail);
about.ontoggle = () => about.open && showAbout().catch(fail);
// Only the backdrop belongs to the dialog itself. A selection that ends there is no click on it.
reader.onpointerup = (event) => {
  if (event.target === reader && getSelection().isCollapsed) reader.close();
};
