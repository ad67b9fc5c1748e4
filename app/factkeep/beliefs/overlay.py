"""A merge patch over a policy: applied once by an operator, or to each of a key's requests."""

from typing import Any

from pydantic import BaseModel, ValidationError

from factkeep.beliefs.policy import Policy, merge_patch
from factkeep.errors import Invalid


def patched(policy: Policy, patch: dict[str, Any], path: str = "") -> Policy:
    _refuse_unknown(policy, patch, path)
    return Policy.model_validate(merge_patch(policy.model_dump(), patch))


def overlaid(policy: Policy, overlay: dict[str, Any]) -> Policy:
    """Raises Invalid, naming the place in a key's `policy` field."""
    if "retention_days" in overlay:
        raise Invalid("policy.retention_days: holds for a whole project.", param="policy.retention_days")
    try:
        return patched(policy, overlay, "policy.")
    except ValidationError as error:
        raise invalid(error, "policy") from None


def invalid(error: ValidationError, *within: str) -> Invalid:
    """The first problem, with its place."""
    problem = error.errors()[0]
    place = ".".join(str(part)[:100] for part in (*within, *problem["loc"]))
    return Invalid(f"{place or error.title}: {problem['msg'].removeprefix('Value error, ')}.", param=place or None)


def _refuse_unknown(section: BaseModel, patch: dict[str, Any], path: str) -> None:
    """A misspelt field set to null leaves no trace after the merge, and would look like a reset that worked."""
    for name, value in patch.items():
        place = path + name[:100]
        if name not in type(section).model_fields:
            raise Invalid(f"{place}: unknown field.", param=place)
        if isinstance(inner := getattr(section, name), BaseModel) and isinstance(value, dict):
            _refuse_unknown(inner, value, f"{place}.")
