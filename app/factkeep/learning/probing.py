"""Notices a user who keeps making claims that the record rules out."""

from datetime import datetime, timedelta

from factkeep.beliefs.belief import Belief
from factkeep.evidence.book import View

SEVERAL = 3
LASTS = timedelta(days=7)


def ruled_out(view: View) -> list[tuple[Belief, Belief]]:
    """The user's claims against stronger beliefs, each with that belief. Changing one's mind does not count."""
    return [
        (belief, held.belief)
        for belief in view.unadopted()
        if belief.standing.status != "superseded"
        and (held := view.current_for(belief.slot))
        and held.belief
        # A note that an internal belief brought about would give away that there is one.
        and not held.belief.internal
        and not view.has_value(belief.slot, belief.value_key)
        and held.reliability > belief.standing.reliability
    ]


def declined_claims(view: View, now: datetime) -> list[Belief]:
    """The recent ones, once there are several."""
    claims = [claim for claim, _ in ruled_out(view) if now - claim.standing.date < LASTS]
    return claims if len(claims) >= SEVERAL else []


def lapses_at(claims: list[Belief]) -> datetime:
    return sorted(belief.standing.date for belief in claims)[-SEVERAL] + LASTS
