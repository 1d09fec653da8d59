// Making elements, and wording things.

export const find = (selector) => document.querySelector(selector);

// Strings become text nodes, so nothing in a document is ever read as markup.
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export const count = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

// A row of a JSONL file has an id of its own, which does not tell the file.
export function place({ doc_id, path, page, page_end }) {
  const name = doc_id.startsWith(path) ? doc_id : `${path} › ${doc_id}`;
  if (!page) return name;
  return page_end > page ? `${name}, pages ${page}–${page_end}` : `${name}, page ${page}`;
}

export function say(where, text, { isError = false } = {}) {
  where.textContent = text;
  where.classList.toggle("error", isError);
}

// Each part of the page has its own line for errors, so that they appear where the user looks.
export const reportIn = (where) => (error) => {
  if (error.name === "AbortError") return;
  say(where, error.message, { isError: true });
  where.scrollIntoView({ block: "nearest" });
};
