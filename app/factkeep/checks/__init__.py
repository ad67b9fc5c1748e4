"""The checks, one to a file. No I/O: models are reached through `base.Entailment`."""

from factkeep.checks import action, citation, contradiction, drift, figure, no_evidence, topics, unsupported
from factkeep.checks.base import Check

# Where several fault one sentence, the caller is told the reason of the first.
CHECKS: tuple[Check, ...] = (
    contradiction.CHECK,
    no_evidence.CHECK,
    citation.CHECK,
    drift.CHECK,
    action.CHECK,
    figure.CHECK,
    topics.CHECK,
    unsupported.CHECK,
)
