// Asking the server, with its token if it needs one.

import { queryString } from "./address.js";
import { find } from "./common.js";

const pending = new Map();

export const cancel = (kind) => pending.get(kind)?.abort();

// A request cancels the last of its kind, so that a slow reply never replaces a newer one.
export async function ask(route, parameters = {}, kind = route) {
  cancel(kind);
  const { signal } = pending.set(kind, new AbortController()).get(kind);
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const url = `api/${route}?${queryString(parameters)}`;
  const response = await fetch(url, { headers, signal }).catch((error) => {
    throw signal.aborted ? error : new Error("The server does not answer. Is it still running?");
  });
  let reply = await response.json().catch(() => null);
  signal.throwIfAborted();
  if (response.ok && reply) return reply;
  if (response.status === 401) {
    showLock(true);
    reply = { detail: token ? "That is not this server's token." : "This server needs its token." };
  }
  const message = reply?.detail ?? `The server could not answer (${response.status}). Try again.`;
  throw Object.assign(new Error(message), { status: response.status });
}

export function showLock(isLocked) {
  find("#unlock").hidden = !isLocked;
  find("#asking").hidden = isLocked;
  find(isLocked ? "#unlock input" : "#search input").focus();
}

export function unlock(token) {
  sessionStorage.setItem("token", token.trim());
  showLock(false);
}
