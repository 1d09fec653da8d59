// The page's start, its forms and its keys.

import { address, follow } from "./address.js";
import { find, reportIn } from "./common.js";
import "./filters.js";
import { forgetHits, search } from "./results.js";
import { unlock } from "./server.js";
import { showStatus } from "./status.js";

const box = find("#search").elements.q;

function start() {
  forgetHits();
  showStatus()
    .then(follow)
    .catch(reportIn(find("#message")));
}

find("#search").onsubmit = (event) => {
  event.preventDefault();
  search();
  showStatus().catch(() => {}); // The search reports a server that does not answer.
};
find("#search fieldset").onchange = () =>
  box.value && search({}, { replace: box.value === address().q });
find("#unlock").onsubmit = (event) => {
  event.preventDefault();
  unlock(event.target.elements.token.value);
  event.target.reset();
  start();
};

document.onkeydown = (event) => {
  if (find("#reader").open || event.ctrlKey || event.metaKey || event.altKey) return;
  const stops = [box, ...document.querySelectorAll(".source a")];
  const at = stops.indexOf(event.target);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const isSlash = event.key === "/" && !event.target.matches("input:not([type=radio]), select");
  const next = isSlash ? box : step && at >= 0 && stops[at + step];
  if (!next) return;
  event.preventDefault();
  next.focus();
  next.closest(".hit")?.scrollIntoView({ block: "nearest" });
  if (isSlash) box.select();
};

start();
