"""Notices a user who keeps making claims that the record rules out."""

from datetime import datetime, timedelta

from factkeep.beliefs.belief import Belief
from factkeep.evidence.book import View

SEVERAL = 3
LASTS = timedelta(days=7)


def declined_claims(view: View, now: datetime) -> list[Belief]:
    """The user's recent claims against stronger beliefs, once there are several. Changing one's mind does not count."""
    claims = [
        belief
        for belief in view.unadopted()
        if now - belief.standing.date < LASTS
        and belief.standing.status != "superseded"
        and (held := view.current_for(belief.slot))
        and held.belief
        # A note that an internal belief brought about would give away that there is one.
        and not held.belief.internal
        and held.belief.value_key != belief.value_key
        and held.reliability > belief.standing.reliability
    ]
    return claims if len(claims) >= SEVERAL else []


def lapses_at(claims: list[Belief]) -> datetime:
    return sorted(belief.standing.date for belief in claims)[-SEVERAL] + LASTS
