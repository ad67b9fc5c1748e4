"""What one reply's sentences came to, each worked out once for all the checks that ask."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from factkeep.text.reading import Sentence
from factkeep.text.words import terms
from factkeep.verifier.claims import RESTATED, Claim, Claims
from factkeep.verifier.exact import Comparison, compare

if TYPE_CHECKING:
    from factkeep.verifier.verification import Verification


@dataclass(slots=True)
class Tally:
    """One sentence's claims: found supported, and found not to be."""

    supported: int = 0
    unsupported: int = 0
    # Some of it had no evidence near, or was never looked at. A finding in it was taken back.
    is_unsettled: bool = False
    is_withdrawn: bool = False
    is_unsure: bool = False
    # That its weakest claim is not supported. None where the checker read none.
    doubt: float | None = None


class Settling:
    def __init__(self, verification: "Verification") -> None:
        self._verification = verification
        self._comparison: Comparison | None = None
        self._claims: list[Claim] | Exception | None = None

    @property
    def reader(self) -> Claims:
        return Claims(self._verification.evidence, self._verification.model)

    def begin(self) -> None:
        self._comparison = self._claims = None

    def comparison(self, sentence: Sentence) -> Comparison:
        if self._comparison is None:
            self._comparison = compare(sentence, self._verification)
            self._verification.grounds.update(dict.fromkeys(self._comparison.agreeing))
        return self._comparison

    async def claims(self, sentence: Sentence) -> list[Claim]:
        if self._claims is None and self.comparison(sentence).is_restatement:
            self._claims = [Claim(statement, RESTATED) for statement in sentence.statements]
        if self._claims is None:
            try:
                self._claims = await self.reader.of(sentence)
            except Exception as error:
                self._claims = error
        if isinstance(self._claims, Exception):
            raise self._claims
        return self._claims

    def end(self, tally: Tally) -> None:
        claims = self._claims if isinstance(self._claims, list) else []
        bar = self._verification.model.thresholds.supported
        for claim in claims:
            if claim.judgement is None:
                continue
            tally.is_unsure |= claim.judgement.is_unsure
            tally.doubt = max(tally.doubt or 0.0, claim.judgement.unsupported)
            if claim.judgement.unsupported > 1 - bar:
                tally.unsupported += 1
            elif claim.judgement.supported > claim.judgement.no_claim:
                tally.supported += 1
                said = terms(claim.statement.text)
                if ground := max(claim.pieces, key=lambda piece: len(piece.keys & said), default=None):
                    self._verification.grounds[ground.fact] = None
        tally.is_unsettled = not claims or any(claim.judgement is None for claim in claims)
