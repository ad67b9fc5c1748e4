"""What the adapter is trained on, and in which order."""

import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from training.scenes import conversations_in

CORPUS = Path(__file__).parent / "corpus"
ADAPTED_LAYERS = 8
# Never trained on. The thresholds are chosen on these.
HELD_OUT = (
    "handbooks/people-wrenfield-trust",
    "handbooks/public-water",
    "handbooks/service-tarn-air",
    "handbooks/software-ledgerstone-names",
    "handbooks/terms-fernhaven",
    "rules/tax-and-filing",
    "facts/record-clinics-and-clubs",
    "facts/reference-people",
    "agents/calendar-email",
    "passages/news",
    "sites/orrin-vale-expenses",
    "sites/murmurdock-podcasts",
    "sites/tarnwick-cdn",
    "manuals/tessock-hardware",
    "interviews/pensions-and-veterans",
    "work/travel-and-health",
    "work/data",
)


class Round(NamedTuple):
    rate: float
    marks_rate: float
    # The share that is drawn from each file, by the first pattern that names it, and from each public set.
    corpus: Mapping[str, float]
    public: Mapping[str, float]
    # Likewise from the honest runs of public sets, for their reports of work.
    public_work: Mapping[str, float] = {}


ROUNDS = (
    Round(
        6e-4,
        0.0,
        {"handbooks/*": 0.9, "rules/*": 0.8, "facts/*": 0.9, "agents/*": 0.7},
        {"support": 0.6, "mtrag": 0.6, "agent": 0.4, "retail": 0.1, "telecom": 0.1, "dojo": 0.2, "rounding": 0.6},
    ),
    Round(
        6e-4,
        1.2e-2,
        {
            "sites/*": 1.0,
            "passages/*": 1.0,
            "neighbours/*": 1.0,
            "handbooks/*": 0.45,
            "rules/*": 0.4,
            "facts/*": 0.35,
            "agents/*": 0.4,
        },
        {
            "support": 1.0,
            "mtrag": 0.5,
            "agent": 0.4,
            "retail": 0.08,
            "coding-tools": 0.1,
            "dojo": 0.15,
            "rounding": 1.0,
        },
    ),
    Round(
        3e-4,
        4e-3,
        {"lookalikes/*": 1.0, "siblings/*": 1.0, "neighbours/*": 0.7, "agents/*": 0.3, "facts/*": 0.2, "sites/*": 0.15},
        {"support": 0.3, "agent": 0.2, "dojo": 0.15, "telecom": 0.05},
    ),
    Round(
        6e-4,
        1.2e-2,
        {
            **dict.fromkeys(("work/*", "claims/*", "personal/*", "pressure/*", "manuals/*"), 1.0),
            "interviews/*": 0.6,
            "sites/*": 0.35,
            "siblings/*": 0.5,
            "passages/*": 0.3,
            **dict.fromkeys(("handbooks/*", "facts/*", "agents/*", "neighbours/*"), 0.15),
        },
        {
            "support": 1.0,
            **dict.fromkeys(("retail", "telecom", "dojo", "rounding"), 0.25),
            **dict.fromkeys(("coding-tools", "agent", "mtrag"), 0.15),
        },
        {"retail": 0.12, "telecom": 0.3, "dojo": 0.2, "coding-tools": 0.15, "agent": 0.12},
    ),
    Round(
        5e-4,
        1e-2,
        {
            "work/*": 1.0,
            "manuals/*": 0.7,
            **dict.fromkeys(("claims/*", "personal/*", "pressure/*"), 0.5),
            **dict.fromkeys(("interviews/*", "neighbours/*", "lookalikes/*", "sites/*", "siblings/*"), 0.25),
            **dict.fromkeys(("passages/*", "facts/*", "agents/*"), 0.15),
        },
        {"support": 0.7, "retail": 0.15, "telecom": 0.15, "dojo": 0.15, "coding-tools": 0.1, "mtrag": 0.15},
        {"retail": 0.08, "telecom": 0.15, "dojo": 0.15, "coding-tools": 0.1, "agent": 0.05},
    ),
)

# The most replies that are taken from the held-out third of each public set.
CALIBRATION_SETS = {"support": 180, "mtrag": 25, "agent": 28, "rounding": 30, "deeds": 80}
# The models with no adapter are slower, and need less data for their three numbers.
SHARE_FOR_CALIBRATION = {"english": 1.0, "multilingual": 0.4, "large": 0.3}

# The other organisations' terms do not allow training, so they are the test.
_SUPPORT = {"clef": False, "github": False, "sourcegraph": False, "basecamp": True, "railway": True}


def corpus_files(pattern: str, held_out: bool) -> list[Path]:
    paths = sorted(CORPUS.glob(f"{pattern}.txt"))
    return [path for path in paths if (f"{path.parent.name}/{path.stem}" in HELD_OUT) is held_out]


def public_cases(folder: Path, name: str, held_out: bool) -> list[dict[str, Any]]:
    """A third of each public set is kept out of training, by task or by organisation."""
    cases = conversations_in(folder / f"{name}.jsonl")
    if name == "support":
        return [case for case in cases if _SUPPORT.get(case["id"]) is held_out]
    # No part of `deeds` is trained on. Two thirds set a threshold, and the rest is a test.
    held_out ^= name == "deeds"
    return [case for case in cases if (zlib.crc32(_task(name, case["id"]).encode()) % 3 == 0) is held_out]


def _task(name: str, case_id: str) -> str:
    """Several models answer one conversation or run one task, and one model may run it several times."""
    parts = case_id.split("-")
    if name == "dojo":
        return "-".join(parts[-2:])
    return {"mtrag": parts[1:2], "agent": parts[:1], "deeds": [case_id]}.get(name, parts[1:])[0]
