// Asking the server, and showing its replies as text.

export const find = (selector) => document.querySelector(selector);

// Strings become text nodes, so nothing in a document is ever read as markup.
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export const count = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const place = (chunk) => chunk.doc_id + (chunk.page ? `, page ${chunk.page}` : "");

export function say(text, { isError = false } = {}) {
  find("#message").textContent = text;
  find("#message").classList.toggle("error", isError);
}

export function report(error) {
  if (error.name !== "AbortError") say(error.message, { isError: true });
}

const pending = new Map();

// A request cancels the last of its kind, so that a slow reply never replaces a newer one.
export async function ask(route, parameters = {}, kind = route) {
  pending.get(kind)?.abort();
  const { signal } = pending.set(kind, new AbortController()).get(kind);
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const url = `api/${route}?${new URLSearchParams(parameters)}`;
  const response = await fetch(url, { headers, signal }).catch((error) => {
    throw signal.aborted ? error : new Error("The server does not answer. Is it still running?");
  });
  if (response.ok) return response.json();
  if (response.status === 401) {
    showLock(true);
    throw new Error(token ? "That is not this server's token." : "This server needs its token.");
  }
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(detail ?? `The server answered with status ${response.status}.`);
}

export function showLock(isLocked) {
  find("#unlock").hidden = !isLocked;
  find("#search").hidden = isLocked;
  find(isLocked ? "#unlock input" : "#search input").focus();
}
