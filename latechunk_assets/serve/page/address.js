// The address says all that is on screen: the search, its filters and the open passage.
// Controls only change the address, and the page follows it. So Back, reloads and links work.

const followers = [];

export function address() {
  const asked = new URLSearchParams(location.search);
  return {
    q: asked.get("q") ?? "",
    mode: asked.get("mode"),
    path: asked.getAll("path"),
    where: asked.getAll("where"),
    k: Number(asked.get("k")) || null,
    chunk: asked.get("chunk"),
  };
}

// A list repeats its name. What is null is left out.
export function queryString(parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, values]) =>
    [values].flat().flatMap((value) => (value === null ? [] : [[name, value]])),
  );
  return String(new URLSearchParams(pairs));
}

export function linkTo(changes) {
  const wanted = { ...address(), ...changes };
  return `?${queryString({ ...wanted, q: wanted.q || null })}`;
}

export function go(changes, { replace = false, state = null } = {}) {
  const link = linkTo(changes);
  history[replace || link === linkTo({}) ? "replaceState" : "pushState"](state, "", link);
  follow();
}

export const onAddress = (follower) => followers.push(follower);
export const follow = () => followers.forEach((follower) => follower(address()));

window.onpopstate = follow;
