"""A belief as an operator or a program states it."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, field_validator, model_validator

from factkeep.beliefs.source import OPERATOR, Name

LONGEST_STATEMENT = 4000


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not contain a NUL character")
    return text


Text = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_STATEMENT), AfterValidator(_storable)
]
Key = Annotated[str, StringConstraints(max_length=500), AfterValidator(_storable)]


def read_moment(text: str, end_of_day: bool = False) -> datetime:
    """An ISO date or time. With no zone it is in UTC."""
    try:
        moment = datetime.fromisoformat(text)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        is_day = len(text) <= len("2026-09-01")
        moment += timedelta(days=1, microseconds=-1) if end_of_day and is_day else timedelta()
    except (ValueError, OverflowError):
        raise ValueError("must be a date such as 2026-09-01, or a time such as 2026-09-01T08:00:00Z") from None
    if moment.year < 1000:
        raise ValueError("must be in the year 1000 or later")
    return moment


class Stated(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    statement: Text = Field(examples=["The Pro plan costs $49 per month."])
    subject: Text | None = None
    attribute: Text | None = None
    value: Text | None = None
    source: Name = OPERATOR
    reference: Text | None = Field(None, description="Where the claim can be looked up.")
    as_of: datetime | None = Field(None, description="When it became true.")
    valid_until: datetime | None = Field(None, description="When it stops being true. A date includes that whole day.")
    internal: bool | None = Field(None, description="Enforced, but never injected or quoted to a caller.")

    @field_validator("as_of", "valid_until", mode="before")
    @classmethod
    def _moment(cls, given: object, about: Any) -> object:
        return read_moment(given, end_of_day=about.field_name == "valid_until") if isinstance(given, str) else given

    @field_validator("value", mode="before")
    @classmethod
    def _number_as_text(cls, given: object) -> object:
        return str(given) if type(given) in (int, float) else given

    @model_validator(mode="after")
    def _starts_before_it_ends(self) -> "Stated":
        if self.as_of and self.valid_until and self.valid_until <= self.as_of:
            raise ValueError("valid_until must be later than as_of")
        return self
