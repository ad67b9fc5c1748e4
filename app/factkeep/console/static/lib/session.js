// The token and what it may see. It is kept for this tab alone, unless the operator asks to stay signed in.

const KEY = "factkeep.token";

export const session = {
  token: sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY),
  project: null,
  projects: [],
  readOnly: false,
};

export function keepToken(lasting) {
  (lasting ? localStorage : sessionStorage).setItem(KEY, session.token);
}

export function forgetToken() {
  Object.assign(session, { token: null, project: null, projects: [] });
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(KEY);
}
