"""Tells which item of an output an event or a later copy is about.

`output_index` alone will not do. Some providers give every item the same one, or none; some change an item's id with
each event, or leave items out of the final response. An item taken for another would escape its check.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from factkeep.wire.codec import Json
from factkeep.wire.content import string
from factkeep.wire.responses.items import app_call, is_app_call, kind_of


class Places:
    def __init__(self, items: dict[int, Json]) -> None:
        """`items` is the output so far, numbered from 0 in the order of arrival. A new item's place is its length."""
        self._items = items
        self._by_index: defaultdict[int, list[int]] = defaultdict(list)
        self._announced: set[int] = set()

    def of_piece(self, event: Json, kind: str = "") -> int | None:
        """For an event that names its item, which must be of this kind if one is given."""
        key, near = string(event.get("item_id")), self._at(event, kind)
        named = self._with_id(key, near) or self._with_id(key, self._at({}, kind))
        return next(reversed(named or near), None)

    def of_item(self, event: Json, is_announced: bool) -> int:
        """For an event that holds its item."""
        item = event["item"]
        near = self._at(event, kind_of(item))
        if is_announced:
            near = [at for at in near if at not in self._announced or _names(self._items[at]) == _names(item)]
        found = self._most_alike(item, reversed(near))
        place = self.new(event) if found is None else found
        self._announced |= {place} if is_announced else set()
        return place

    def of_output(self, output: Sequence[Json]) -> Iterator[int]:
        """For a whole output. Each item must be taken in before the next is asked for."""
        free = dict.fromkeys(self._items)
        for item in output:
            found = self._most_alike(item, (at for at in free if kind_of(self._items[at]) == kind_of(item)))
            free.pop(-1 if found is None else found, None)
            yield len(self._items) if found is None else found

    def new(self, event: Json) -> int:
        if isinstance(index := event.get("output_index"), int):
            self._by_index[index].append(len(self._items))
        return len(self._items)

    def _at(self, event: Json, kind: str) -> list[int]:
        index = event.get("output_index")
        places = self._by_index[index] if isinstance(index, int) else self._items
        return [at for at in places if kind in ("", kind_of(self._items[at]))]

    def _with_id(self, key: str, places: Iterable[int]) -> list[int]:
        return [at for at in places if self._items[at].get("id") == key] if key else []

    def _most_alike(self, item: Json, places: Iterable[int]) -> int | None:
        """The first of equals."""
        scores = {at: score for at in places if (score := _likeness(self._items[at], item))}
        return max(scores, key=scores.__getitem__, default=None)


def _names(item: Json) -> tuple[str, str]:
    return string(item.get("id")), string(item.get("call_id"))


def _likeness(known: Json, item: Json) -> tuple[bool, ...]:
    """Empty for two calls that have nothing in common."""
    same_id, same_call_id = (bool(one) and one == other for one, other in zip(_names(known), _names(item), strict=True))
    if not is_app_call(item):
        return same_id, known.get("content") == item.get("content")
    first, then = app_call(known), app_call(item)
    signs = same_call_id, same_id, (first.name, first.arguments) == (then.name, then.arguments)
    return signs if any(signs) or not (known.get("call_id") and item.get("call_id")) else ()
