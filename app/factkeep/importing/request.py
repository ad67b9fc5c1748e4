"""An import as it is asked for, in a query string or on the command line."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from factkeep.beliefs.source import OPERATOR, Name
from factkeep.errors import Invalid
from factkeep.importing.dates import read_bound
from factkeep.importing.editions import is_on_disk
from factkeep.importing.entry import DateOrder, DecimalMark, Format, Options

_Line = Annotated[str, StringConstraints(max_length=500, pattern=r"^[^\x00-\x1f]*$")]
_MEDIA_TYPES: dict[str, Format] = {
    "text/csv": "csv",
    "text/tab-separated-values": "tsv",
    "text/markdown": "markdown",
    "text/html": "html",
}


class ImportRequest(BaseModel):
    # A misspelt `dry_run` must not be taken for a real import.
    model_config = ConfigDict(extra="forbid")

    filename: _Line = Field("", description="Tells the format, and is the default `name`. It may be a path.")
    name: _Line = Field("", description="An import updates the earlier one with the same name and source.")
    format: Format | None = None
    source: Name = Field(OPERATOR, description="A new one is registered with reliability 1.")
    as_of: _Line = Field("", description="When the file's beliefs became true, where it does not say.")
    valid_until: _Line = Field("", description="When they stop being true. A date includes that whole day.")
    internal: bool | None = Field(None, description="Enforced, but never injected or quoted to a caller.")
    dry_run: bool = Field(False, description="Report what would change, and change nothing.")
    encoding: _Line | None = Field(None, description="Of a text file that is not UTF-8, such as cp1250.")
    decimal: DecimalMark | None = Field(None, description="The decimal mark, where 1.234 is unclear.")
    dates: DateOrder | None = Field(None, description="The order, where 01/02/2026 is unclear.")
    subject: _Line | None = Field(None, description="The columns that name a row of a plain table, with commas.")
    sheet: _Line | None = Field(None, description="Import only this sheet of a workbook.")
    replaces: list[_Line] = Field([], max_length=100, description="Earlier imports that it takes the place of.")
    show: int = Field(50, ge=0, le=100_000, description="How many changes of each kind to list.")
    reason: _Line | None = Field(None, description="Why it is being imported, for the ledger.")

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        """A form sends its empty fields too."""
        return {name: value for name, value in given.items() if value not in ("", None)}

    def options(self, content_type: str = "") -> Options:
        path = re.sub(r"^(?:\./)+", "", self.filename.replace("\\", "/"))
        # A path from the root of a disk tells two files apart, but is of no use to a reader.
        filename = path.rpartition("/")[2] if is_on_disk(path) else path
        if not (name := self.name or filename):
            raise Invalid("Give a filename or a name: a later import of that name updates this one.", param="filename")
        bounds: dict[str, Any] = {}
        for field, text in (("as_of", self.as_of), ("valid_until", self.valid_until)):
            try:
                bounds[field] = read_bound(text, self.dates, is_end=field == "valid_until") if text else None
            except ValueError as error:
                raise Invalid(f"{field}: {error}", param=field) from None
        if bounds["as_of"] and bounds["valid_until"] and bounds["valid_until"] <= bounds["as_of"]:
            raise Invalid("valid_until must be later than as_of.", param="valid_until")
        labelled = None if "." in (filename or name) else _MEDIA_TYPES.get(content_type.partition(";")[0].strip())
        passed_on = self.model_dump(include={"source", "internal", "encoding", "decimal", "dates", "subject", "sheet"})
        known_as: dict[str, Any] = {"path": self.name or path, "replaces": tuple(filter(None, self.replaces))}
        return Options(filename or name, name, self.format or labelled, **passed_on | bounds | known_as)
