"""The checks, one to a file. No I/O: models are reached through `base.Entailment`."""

from factkeep.checks import citation, contradiction
from factkeep.checks.base import Check

CHECKS: tuple[Check, ...] = (contradiction.CHECK, citation.CHECK)
