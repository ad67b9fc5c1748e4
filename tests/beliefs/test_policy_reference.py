import json
from pathlib import Path

from pydantic import BaseModel

from factkeep.beliefs.policy import Policy


def rows(section=Policy, prefix=""):
    for name, field in section.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from rows(type(field.default), f"{prefix}{name}.")
        else:
            meaning = field.description or "The most that this check may do."
            yield f"| `{prefix}{name}` | `{json.dumps(field.default)}` | {meaning} |"


def test_the_policy_reference_lists_every_field_as_it_is():
    page = (Path(__file__).parents[2] / "docs/policy.md").read_text()
    table = "\n".join(rows())
    assert f"|---|---|---|\n{table}\n\n" in page, f"docs/policy.md should have these rows:\n{table}"
