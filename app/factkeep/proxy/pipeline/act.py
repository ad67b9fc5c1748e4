"""Turns the findings into a verdict and the edits that the caller gets, and enters both in the record."""

from factkeep.proxy.pipeline.turn import Turn
from factkeep.verifier.outcome import Outcome
from factkeep.wire.failures import before_quotation


def act(turn: Turn) -> None:
    attempt, record = turn.attempt, turn.record
    turn.outcome = Outcome(attempt.verifier, attempt.drafts, turn.repaired)
    record.timings.stages["verify"] = attempt.verifier.seconds
    record.timings.held_s = attempt.held_s
    turn.exchange.detail["model_sentences"] = attempt.verifier.model_sentences
    record.take(turn.outcome)
    if attempt.failure:
        unkept = () if turn.policy.keep_text else (each.text for each in turn.transcript.messages)
        record.fail(attempt.failure, message=before_quotation(attempt.cause, unkept))
    if turn.policy.keep_text:
        record.keep_text(turn.transcript, list(attempt.drafts.values()))
