// A hit marked in its document, and its lineage. The server cuts the text around the hit,
// because offsets count code points and a JavaScript string does not.

import { ask, element, find, place, report } from "./common.js";

const FIRST_MARGIN = 20_000;
const WIDEST_MARGIN = 1_000_000;
const [reader, scroller, lineage] = ["#reader", "#reader article", "#lineage"].map(find);
const mark = element("mark", {});
let shown;

async function load(wanted) {
  const passage = await ask("passage", wanted);
  shown = wanted;
  find("#title").textContent = passage.title || passage.chunk.doc_id;
  find("#place").textContent = [place(passage.chunk), ...passage.chunk.headings.slice(-1)].join(" › ");
  offer(find("#earlier"), passage.more_before, wanted.before);
  offer(find("#later"), passage.more_after, wanted.after);
  mark.textContent = passage.chunk.text;
  find("#text").replaceChildren(passage.before, mark, passage.after);
}

function offer(button, isMore, margin) {
  button.hidden = !isMore;
  button.disabled = margin >= WIDEST_MARGIN;
  button.title = button.disabled ? "This is as far from the hit as the page shows." : "";
}

export async function openReader(hit) {
  await load({ chunk_id: hit.chunk_id, before: FIRST_MARGIN, after: FIRST_MARGIN });
  lineage.open = false;
  reader.showModal();
  mark.scrollIntoView({ block: mark.offsetHeight < scroller.clientHeight ? "center" : "start" });
}

// What is being read stays where it is on the screen.
async function widen(side) {
  const top = mark.getBoundingClientRect().top;
  await load({ ...shown, [side]: Math.min(4 * shown[side], WIDEST_MARGIN) });
  scroller.scrollTop += mark.getBoundingClientRect().top - top;
  scroller.focus({ preventScroll: true });
}

async function showLineage() {
  const list = lineage.querySelector("dl");
  list.replaceChildren();
  const found = await ask("lineage", { id: shown.chunk_id });
  const { document: source, settings, chunks: [chunk] } = found;
  const facts = {
    File: source.path + (source.line ? `, line ${source.line}` : ""),
    "SHA-256": source.sha256,
    Chunk: `${chunk.chunk_id}, characters ${chunk.start}–${chunk.end}`,
    Chunker: `${settings.chunker.strategy}, up to ${settings.chunker.max_tokens} tokens`,
    Model: `${settings.model.name} @ ${settings.model.revision.slice(0, 12)}`,
    Method: settings.embedding.method,
    Embedded: `${chunk.embedded_at.slice(0, 19).replace("T", " ")} UTC: ${chunk.reason}`,
    Run: chunk.run_id,
    Generation: String(found.generation),
  };
  for (const [name, value] of Object.entries(facts)) {
    list.append(element("dt", {}, name), element("dd", {}, value));
  }
}

function fail(error) {
  if (error.name !== "AbortError") reader.close();
  report(error);
}

find("#earlier").onclick = () => widen("before").catch(fail);
find("#later").onclick = () => widen("after").catch(fail);
find("#close").onclick = () => reader.close();
lineage.ontoggle = () => lineage.open && showLineage().catch(fail);
// Only the backdrop belongs to the dialog itself. A selection that ends there is no click on it.
reader.onpointerup = (event) => {
  if (event.target === reader && getSelection().isCollapsed) reader.close();
};
