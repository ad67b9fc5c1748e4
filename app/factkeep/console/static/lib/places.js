// Where each list was left, so that the way back from one of its rows finds it the same.

import { remembered } from "./session.js";

let [address, place, isGoingBack] = [null, null, false];

history.scrollRestoration = "manual";

/** For a link that leads back, as the browser's own button does. */
export const goingBack = () => (isGoingBack = true);

/** Call before a page is built, while the one before is still on show. */
export function arrive() {
  const places = remembered("places");
  if (place) {
    const row = document.activeElement?.closest("main a.row");
    Object.assign(place, { scrolled: scrollY, row: row?.hash, rowTop: row?.getBoundingClientRect().top });
  }
  // Only an entry of the history that was shown before has a state.
  const isKnown = isGoingBack || history.state != null || address === location.hash;
  [address, isGoingBack] = [location.hash, false];
  history.replaceState({}, "");
  if (!isKnown || !places.has(address)) places.set(address, { pages: 1, scrolled: 0 });
  place = null;
}

/** That of the page being built. A list keeps in it how many `pages` it has loaded. */
export const currentPlace = () => remembered("places").get(address) ?? { pages: 1, scrolled: 0 };

/** Call once the page is on show. Gives the row that was opened from it, if that is still there. */
export function returnToPlace(main) {
  place = currentPlace();
  const row = [...main.querySelectorAll("a.row")].find(({ hash }) => hash === place.row);
  // By the row, since newer ones may have arrived above it.
  scrollTo(0, row ? scrollY + row.getBoundingClientRect().top - place.rowTop : place.scrolled);
  return row;
}
