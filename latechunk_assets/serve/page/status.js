// What the server holds: its size, its unreadable files and its evaluation.

import { count, element, find } from "./common.js";
import { ask } from "./server.js";

export let defaultMode = "hybrid";

export async function showStatus() {
  const { documents, chunks, generation, mode, can_compare, report, unreadable, problems } =
    await ask("status");
  const sizes = [count(documents, "document"), count(chunks, "chunk")];
  const age = generation ? `generation ${generation}` : "still indexing";
  find("#summary").textContent = [...sizes, age].join(" · ");
  find("#compare").hidden = !can_compare;
  Object.assign(find("#report"), { hidden: !report, href: report ?? "" });
  defaultMode = mode;

  const lines = problems.map(({ path, cause }) => `${path}: ${cause}`);
  if (unreadable > lines.length) lines.push("`latechunk status` lists the others.");
  find("#problems").hidden = !unreadable;
  find("#problems summary").textContent = `${count(unreadable, "file")} could not be read in full`;
  find("#problems ul").replaceChildren(...lines.map((line) => element("li", {}, line)));
}
