"""Evidence that is kept for a conversation, apart from the request that brought it."""

from typing import Literal, NamedTuple


class Kept(NamedTuple):
    # A `mark` is no evidence: it is the digest of a sentence that the model saved to the app's memory.
    kind: Literal["result", "passage", "said", "mark"]
    text: str
    tool: str = ""
    arguments: str = ""

    @property
    def occasion(self) -> tuple[str, ...]:
        """The same for two answers to one call."""
        return (self.tool, self.arguments) if self.arguments else (self.kind, self.tool, self.text)
