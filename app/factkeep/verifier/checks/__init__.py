"""The checks, one to a file."""

from factkeep.verifier.base import Check
from factkeep.verifier.checks import action, citation, contradiction, drift, figure, no_evidence, topics, unsupported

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
