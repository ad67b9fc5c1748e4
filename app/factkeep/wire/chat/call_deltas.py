"""Puts streamed tool calls together, however the provider labels their pieces."""

from factkeep.wire.codec import Json, loads_or_none
from factkeep.wire.content import read_call
from factkeep.wire.reasoning import signature_on, signed
from factkeep.wire.transcript import Call


class CallJoiner:
    """Adds to `calls`, matching each piece by its index, then by its id, then to the latest call."""

    def __init__(self, calls: list[Call]) -> None:
        self._calls = calls
        self._slots: dict[int | str, int] = {}
        # The calls whose name comes again with later pieces.
        self._renamed: set[int] = set()

    def add(self, entry: Json) -> int:
        """The place of the call that the piece belongs to."""
        piece, index = read_call(entry), entry.get("index")
        labels: list[int | str] = [*([index] if isinstance(index, int) else []), *([piece.id] if piece.id else [])]
        slot = self._slot_for(piece, labels)
        if slot is None:
            slot = len(self._calls)
            self._calls.append(piece)
        else:
            call = self._calls[slot]
            self._renamed |= {slot} if piece.name == call.name else set()
            arguments = call.arguments + piece.arguments
            name = call.name if piece.name == call.name else call.name + piece.name
            self._calls[slot] = Call(
                call.id or piece.id, name, arguments, signed(dict(call.entry), signature_on(entry))
            )
        self._slots |= dict.fromkeys(labels, slot)
        return slot

    def _slot_for(self, piece: Call, labels: list[int | str]) -> int | None:
        """None where the piece starts a call."""
        label = next((label for label in labels if label in self._slots), None)
        if label is None:
            return None if piece.name or piece.id or not self._calls else len(self._calls) - 1
        slot = self._slots[label]
        call = self._calls[slot]
        # Some providers give every call the same index, and some the same id.
        is_another = label != labels[0] or piece.id not in ("", call.id)
        # A name may come in pieces too, before any argument. Clients join them, so the gate must.
        is_another |= piece.name != call.name and bool(call.arguments)
        return None if piece.name and call.name and (is_another or self._starts_over(piece, slot)) else slot

    def _starts_over(self, piece: Call, slot: int) -> bool:
        """With one index, one name and no ids, only this tells two calls apart: the first one's arguments are whole."""
        arguments, more = self._calls[slot].arguments.rstrip(), piece.arguments.lstrip()
        opens = more.startswith("{") if more else not piece.id and slot not in self._renamed
        return opens and arguments.endswith("}") and loads_or_none(arguments.encode()) is not None
