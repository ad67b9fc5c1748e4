"""A document's structure, the same for every format."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(slots=True)
class Block:
    # An "end" closes the heading of its level, as at the end of a tab.
    kind: Literal["heading", "end", "paragraph", "item", "table"]
    # For a table, its caption.
    text: str
    # A heading's level, or an item's depth from 1. Only the order of levels matters.
    level: float = 0
    page: int = 0
    rows: list[list[str]] = field(default_factory=list)
    # The markup says that the table's first row is its header.
    is_headed: bool = False
