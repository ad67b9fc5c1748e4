"""What an operator decides for a project."""

import re
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, create_model, model_validator

from factkeep import plugins
from factkeep.beliefs.source import Name, Reliability
from factkeep.text.habits import Stripper

Action = Literal["off", "log", "annotate", "repair", "block"]
Sensitivity = Literal["low", "normal", "high"]
TEMPLATE_FIELD = re.compile(r"\{(\w+)\}")
_TEMPLATE_FIELDS = ("explanation", "check", "statement", "source", "date", "handle")


def _known_fields(template: str) -> str:
    if unknown := sorted(set(TEMPLATE_FIELD.findall(template)) - set(_TEMPLATE_FIELDS)):
        raise ValueError(f"unknown placeholder {{{unknown[0]}}}; use any of {', '.join(_TEMPLATE_FIELDS)}")
    return template


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.error, OverflowError) as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return pattern


Pattern = Annotated[str, StringConstraints(min_length=1, max_length=200), AfterValidator(_compiles)]
Template = Annotated[str, StringConstraints(min_length=1, max_length=2000), AfterValidator(_known_fields)]
HeaderName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,100}$")]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class _BuiltInChecks(_Section):
    contradiction: Action = "block"
    citation: Action = "block"
    drift: Action = "block"
    no_evidence: Action = "block"
    figure: Action = "annotate"
    action: Action = "annotate"
    unsupported: Action = "off"


if TYPE_CHECKING:
    Checks = _BuiltInChecks
else:
    _OWN = {
        name: (Action, Field("annotate", description=f"A check of your own: `{point.value}`."))
        for name, point in plugins.registered().items()
    }
    Checks = create_model("Checks", __base__=_BuiltInChecks, **_OWN)


class Injection(_Section):
    placement: Literal["user", "system", "off"] = Field("user", description="The message that carries the beliefs.")
    token_budget: int = Field(2000, ge=0, le=200_000, description="Tokens for beliefs, estimated from their length.")


class Learning(_Section):
    enabled: bool = Field(True, description="Learn from traffic, and keep the evidence of conversations.")
    task_headers: list[HeaderName] = Field([], max_length=20, description="Further headers that mark a UI's own call.")
    task_prompts: bool = Field(True, description="Also know title, tag and follow-up calls by their wording.")
    max_per_user: int = Field(10_000, ge=1, description="A user with this many beliefs teaches only corrections.")


class Judge(_Section):
    when: Literal["unsure", "always", "off"] = Field(
        "unsure", description="Which replies the judge reads, if any is set."
    )
    audit_share: float = Field(
        0.0, ge=0, le=1, description="The share of replies that it audits, off the request path."
    )
    send_internal: bool = Field(True, description="Show it `internal` beliefs. Never done with a caller's key.")
    send_personal: bool = Field(True, description="Show it the beliefs that are one user's own.")


class History(_Section):
    strip_emoji: bool = Field(False, description="Remove emoji from the copy of earlier replies that goes upstream.")
    strip_phrases: list[Name] = Field([], max_length=200, description="Likewise these phrases, in any case.")

    @cached_property
    def stripper(self) -> Stripper | None:
        phrases = [phrase.strip() for phrase in self.strip_phrases if phrase.strip()]
        return Stripper(self.strip_emoji, phrases) if self.strip_emoji or phrases else None


class Templates(_Section):
    notice: Template = Field(
        "[Factkeep] This reply was withheld. {explanation}", description="Replaces a blocked reply."
    )
    note: Template = Field("[Factkeep] {explanation}", description="Follows an annotated reply.")
    held: Template = Field("[Factkeep] {explanation}", description="Stands in for a held tool call.")


class Tool(_Section):
    kind: Literal["lookup", "act", "memory"] | None = Field(
        None, description="What the tool does. Otherwise its name, description and parameters tell."
    )
    require_evidence: bool = Field(False, description="An empty result is answered without calling the model.")
    irreversible: bool = Field(False, description="A call whose arguments are not well grounded awaits approval.")


class Approvals(_Section):
    min_reliability: Reliability = Field(0.7, description="An argument with only weaker grounds holds its call.")
    settle_minutes: int = Field(60, ge=0, le=525_600, description="A belief that changed this recently backs no call.")
    expire_minutes: float = Field(60, gt=0, le=525_600, description="Time to decide, and again to use an approval.")
    look_up_first: bool = Field(False, description="Ask the model once to look the fact up before a call is held.")


class Topic(_Section):
    keywords: list[Name] = Field(min_length=1, max_length=200, description="Words or phrases, in any inflection.")
    min_reliability: Reliability


class Policy(_Section):
    mode: Literal["enforce", "observe"] = Field("enforce", description="`observe` never holds or changes a reply.")
    block_reliability: Reliability = Field(0.8, description="Contradicting a less reliable belief only annotates.")
    annotate_reliability: Reliability = Field(0.5, description="Less reliable beliefs flag nothing.")
    checks: Checks = Field(Checks(), description="The most that each check may do.")
    sensitivity: Sensitivity = Field("normal", description="`high` catches more, and raises more false alarms.")
    require_citation: bool = Field(False, description="Label the evidence, and reject specifics that cite none.")
    memory_id_patterns: list[Pattern] = Field([], max_length=20, description="The forms of the app's own memory ids.")
    topics: dict[Name, Topic] = Field({}, max_length=200, description="Topics on which claims need a reliable source.")
    topic_action: Action = Field("block", description="The most that a topic's rule may do.")
    tools: dict[Name, Tool] = Field({}, max_length=1000, description="Rules for tools, by name.")
    approvals: Approvals = Approvals()
    on_block: Literal["notice", "error"] = Field("notice", description="`error` answers 422, or a stream error.")
    on_unchecked: Literal["deliver", "block"] = Field("deliver", description="For a reply that could not be checked.")
    block_finish_reason: Literal["stop", "content_filter"] = Field(
        "stop", description="`content_filter` makes the SDKs' `parse()` raise."
    )
    check_timeout_ms: int = Field(20_000, ge=1, le=600_000, description="For one check on one sentence.")
    reply_timeout_ms: int = Field(300_000, ge=1, le=3_600_000, description="For all the checks on one reply.")
    streaming: Literal["sentence", "buffer"] = Field("sentence", description="`buffer` holds the whole reply.")
    injection: Injection = Injection()
    learning: Learning = Learning()
    judge: Judge = Judge()
    history: History = History()
    guidance: Annotated[str, StringConstraints(min_length=1, max_length=2000)] | None = Field(
        None, description="Repeated to the model on every turn, to keep its style steady."
    )
    stale_after_days: int = Field(180, ge=1, le=36_500, description="Relying on a belief this old queues it to verify.")
    strip_handles: bool = Field(False, description="Remove valid handles such as `[m112]` from replies.")
    templates: Templates = Templates()
    unguarded_routes: Literal["refuse", "unchecked"] = Field(
        "refuse", description="For routes that generate text which Factkeep cannot check."
    )
    user_headers: list[HeaderName] = Field([], max_length=20, description="Further headers that name the user.")
    conversation_headers: list[HeaderName] = Field([], max_length=20, description="Likewise for the conversation.")
    default_user: Name | None = Field(None, description="The user for requests that name none. Overrides `--user`.")
    keep_text: bool = Field(False, description="Keep the whole request and reply text with each exchange.")
    retention_days: int = Field(30, ge=1, le=36_500, description="How long exchanges and conversation state are kept.")

    @cached_property
    def irreversible(self) -> frozenset[str]:
        return frozenset(name for name, tool in self.tools.items() if tool.irreversible)

    @model_validator(mode="after")
    def _thresholds_are_ordered(self) -> "Policy":
        if self.annotate_reliability > self.block_reliability:
            raise ValueError("annotate_reliability must not be above block_reliability")
        return self


def without_absent_checks(stored: dict[str, Any]) -> dict[str, Any]:
    """A stored policy or overlay must still open once a plugin that it names is uninstalled."""
    if not isinstance(checks := stored.get("checks"), dict):
        return stored
    return stored | {"checks": {name: action for name, action in checks.items() if name in Checks.model_fields}}


def merge_patch(document: Any, patch: Any) -> Any:
    """RFC 7386. A null removes a field, which puts its default back."""
    if not isinstance(patch, dict):
        return patch
    merged = dict(document) if isinstance(document, dict) else {}
    for name, value in patch.items():
        if value is None:
            merged.pop(name, None)
        else:
            merged[name] = merge_patch(merged.get(name), value)
    return merged
