"""What being admitted settles for a request."""

from typing import Any, NamedTuple

from factkeep import logs
from factkeep.beliefs.overlay import overlaid
from factkeep.beliefs.policy import Policy, without_absent_checks
from factkeep.errors import Invalid
from factkeep.evidence.book import Book
from factkeep.store.access.destination import Destination
from factkeep.store.access.directory import Key


class Overlay:
    """A key's patch over its project's policy, merged again only when that policy changes."""

    def __init__(self, key: Key) -> None:
        self.key = key
        self._base: Policy | None = None

    def over(self, policy: Policy) -> Policy:
        if policy is not self._base and policy != self._base:
            try:
                self._merged = overlaid(policy, without_absent_checks(self.key.policy))
            except Invalid as error:
                # The admin API refuses such a pair, but a process may hear of two changes in the other order.
                logs.failure("overlay_does_not_fit", error, key_id=self.key.id)
                self._merged = policy
        self._base = policy
        return self._merged


class Overlaid(Book):
    """Shares every attribute of a book but its policy, so it sees a change made during the request as the book does."""

    __slots__ = ("policy",)

    def __init__(self, book: Book, policy: Policy) -> None:
        self.__dict__ = book.__dict__
        self.policy = policy


class Admission(NamedTuple):
    project: str
    destination: Destination
    # None while the server is open.
    key: Key | None = None
    overlay: Overlay | None = None

    @property
    def user(self) -> str:
        """The user that the key is tied to, if any."""
        return self.key.user_name if self.key else ""

    @property
    def recorded(self) -> dict[str, Any]:
        """What an exchange says of the key."""
        return {"key_id": self.key.id, "key_label": self.key.label} if self.key else {}

    @property
    def shares_upstream_key(self) -> bool:
        """Whether objects stored upstream would be within reach of another project, or of a tied key's neighbours."""
        if self.key is None or not (self.key.issued or self.destination.key):
            # Nobody else is admitted, or the upstream sees a key that only this caller has.
            return False
        return self.destination.is_shared or bool(self.user)

    def applied_to(self, book: Book) -> Book:
        """The same beliefs under this key's policy."""
        return Overlaid(book, self.overlay.over(book.policy)) if self.overlay else book
