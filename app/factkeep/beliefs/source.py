"""Who can say things, and how far each is trusted."""

from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from factkeep.beliefs.belief import Assertion

Name = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]+$")]
Reliability = Annotated[float, Field(ge=0, le=1)]

OPERATOR, PROMPT, USER, HEARSAY, MODEL = "operator", "prompt", "user", "hearsay", "model"
UNREGISTERED_TOOL = "tool:"


class Source(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    kind: Literal["operator", "tool", "web", "prompt", "user", "model"]
    reliability: Reliability
    tools: list[Name] = Field([], max_length=500, description="Tools whose results this source accounts for.")
    domains: list[Name] = Field([], max_length=500, description="Domains of URLs in results, with their subdomains.")
    remember: Literal["conversation", "user", "project"] = Field(
        "conversation", description="How far results are kept."
    )
    lifetime_s: int | None = Field(None, ge=1, le=10**10, description="Its word expires this long after its date.")

    @model_validator(mode="after")
    def _model_is_never_evidence(self) -> "Source":
        if self.kind == "model" and self.reliability:
            raise ValueError("a source of kind 'model' is never evidence, so its reliability must be 0")
        return self


BUILT_IN: Mapping[str, Source] = {
    OPERATOR: Source(kind="operator", reliability=1.0, remember="project"),
    PROMPT: Source(kind="prompt", reliability=0.7),
    USER: Source(kind="user", reliability=0.7, remember="user"),
    HEARSAY: Source(kind="user", reliability=0.3, remember="user"),
    MODEL: Source(kind="model", reliability=0.0),
}
_ANY_TOOL = Source(kind="tool", reliability=0.7)


class Sources:
    """A project's registered sources, over the built-in ones."""

    def __init__(self, registered: Mapping[str, Source]) -> None:
        self.by_name = {**BUILT_IN, **registered}
        self._by_tool = {tool: name for name, source in self.by_name.items() for tool in source.tools}
        self._by_domain = {domain.lower(): name for name, source in self.by_name.items() for domain in source.domains}

    def __getitem__(self, name: str) -> Source:
        return self.by_name.get(name, _ANY_TOOL)

    def accounting_for(self, tool: str, host: str = "") -> str:
        """The name of the source behind a result. A page's own domain says more than the tool that fetched it."""
        labels = host.lower().split(".")
        for domain in (".".join(labels[at:]) for at in range(len(labels))):
            if domain in self._by_domain:
                return self._by_domain[domain]
        return self._by_tool.get(tool, UNREGISTERED_TOOL + tool)

    def is_adopted(self, name: str) -> bool:
        """Whether this source's word can become a belief, rather than stay on file as its word."""
        return name != HEARSAY and self[name].kind != "model"

    def counts(self, word: Assertion) -> bool:
        return not (word.retracted or word.quarantine) and self.is_adopted(word.source)
