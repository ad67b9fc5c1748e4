// The token and what it may see. It is kept for this tab alone, unless the operator asks to stay signed in.

const [TOKEN, NAME] = ["factkeep.token", "factkeep.name"];
// Changed by each sign-out. A tab that signed in under another value is signed out, even if it slept through it.
const ERA = "factkeep.era";

const stored = (key) => sessionStorage.getItem(key) ?? localStorage.getItem(key);

export const wasSignedOutElsewhere = () =>
  sessionStorage.getItem(TOKEN) != null && sessionStorage.getItem(ERA) !== localStorage.getItem(ERA);

if (wasSignedOutElsewhere()) sessionStorage.clear();

export const session = {
  token: stored(TOKEN),
  // Who the operator says they are, for the ledger.
  name: stored(NAME) ?? "",
  project: null,
  projects: [],
  readOnly: false,
  // The token is for one project only.
  isLimited: false,
  // All that outlasts a page: unsaved edits, filters and places in lists. It goes with the token.
  memory: new Map(),
};

/** One kind of thing in the session's memory. What a page puts there after a sign-out is kept by nobody. */
export function remembered(kind) {
  if (!session.memory.has(kind)) session.memory.set(kind, new Map());
  return session.memory.get(kind);
}

export function keepToken(lasting) {
  for (const storage of lasting ? [sessionStorage, localStorage] : [sessionStorage]) {
    storage.setItem(TOKEN, session.token);
    storage.setItem(NAME, session.name);
  }
  const era = localStorage.getItem(ERA);
  if (era == null) sessionStorage.removeItem(ERA);
  else sessionStorage.setItem(ERA, era);
}

export function forgetToken({ everywhere }) {
  if (everywhere || localStorage.getItem(TOKEN) === session.token) {
    for (const key of [TOKEN, NAME]) localStorage.removeItem(key);
  }
  sessionStorage.clear();
  if (everywhere) localStorage.setItem(ERA, `${Date.now()}.${Math.random()}`);
  Object.assign(session, { token: null, name: "", project: null, projects: [], memory: new Map() });
}
