// Narrowing a search by folder, file and metadata.

import { address, onAddress } from "./address.js";
import { element, find, reportIn, say } from "./common.js";
import { search } from "./results.js";
import { ask } from "./server.js";

const [toggle, panel, message] = ["#narrow", "#filters", "#filters .message"].map(find);
const { folder, file } = find("#by-path").elements;
const { key, comparison, value } = find("#by-metadata").elements;

const options = (values = []) => values.map((it) => element("option", { value: it }, it));
const choices = (containing) => ask("filters", { containing });

async function offerAll() {
  const { folders, files, metadata } = await choices("");
  folder.replaceChildren(folder.options[0], ...options(folders));
  folder.parentElement.hidden = !folders.length;
  file.list.replaceChildren(...options(files));
  const chosen = key.value;
  key.replaceChildren(...options(Object.keys(metadata)));
  if (Object.hasOwn(metadata, chosen)) key.value = chosen;
  value.list.replaceChildren(...options(metadata[key.value]));
  find("#by-metadata").hidden = !key.length;
  say(message, "");
}

// The server offers only so many, and what is typed finds the rest.
const suggest = (input, pick) => () =>
  choices(input.value)
    .then((found) => input.list.replaceChildren(...options(pick(found))))
    .catch(reportIn(message));

function add(name, text) {
  const all = new Set(address()[name]);
  if (name === "path" && text.startsWith("!") && !all.size) all.add("*");
  search({ [name]: [...all.add(text)] });
}

function chip(name, text) {
  const remove = () => {
    search({ [name]: address()[name].filter((other) => other !== text) });
    toggle.focus();
  };
  const button = { ariaLabel: `Remove the filter ${text}`, onclick: remove };
  return element("li", {}, element("button", button, element("bdi", {}, text)));
}

onAddress(({ path, where }) => {
  const chips = [...path.map((it) => chip("path", it)), ...where.map((it) => chip("where", it))];
  find("#chips").replaceChildren(...chips);
});

toggle.onclick = () => {
  panel.hidden = !panel.hidden;
  toggle.ariaExpanded = String(!panel.hidden);
  if (!panel.hidden) offerAll().catch(reportIn(message));
};
file.oninput = suggest(file, (found) => found.files);
key.onchange = value.oninput = suggest(value, (found) => found.metadata[key.value]);
folder.onchange = () => {
  add("path", folder.value);
  folder.value = "";
};
find("#by-path").onsubmit = (event) => {
  event.preventDefault();
  add("path", file.value.trim());
  file.value = "";
};
find("#by-metadata").onsubmit = (event) => {
  event.preventDefault();
  add("where", key.value + comparison.value + value.value.trim());
  value.value = "";
};
