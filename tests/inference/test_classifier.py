import json

import pytest

from factkeep.errors import CannotCheck, StartupError
from factkeep.inference import catalogue
from factkeep.inference.classifier import Classifier
from factkeep.verifier.checker import Reading
from tests.inference.pairs import PAIRS, timetable

# Entailment and contradiction for PAIRS, from transformers 5.27 on PyTorch 2.13 in float32.
REFERENCE = [
    (0.002499, 0.931445),
    (0.996192, 0.000388),
    (0.000526, 0.000682),
    (0.024096, 0.132379),
    (0.979722, 0.005827),
]


@pytest.fixture(scope="module")
def files():
    return catalogue.fetch("english")


@pytest.fixture(scope="module")
def classifier(files, tmp_path_factory):
    """The published model, with no adapter and no scaling."""
    folder = tmp_path_factory.mktemp("adapters")
    (folder / "english.json").write_text("{}")
    return Classifier(files, 2, folder)


def judged(classifier, premise, hypothesis):
    return classifier.check(Reading(premise, "", hypothesis))


@pytest.mark.parametrize(("pair", "expected"), list(zip(PAIRS, REFERENCE, strict=True)), ids=range(len(PAIRS)))
def test_the_graph_gives_the_probabilities_that_transformers_gives(classifier, pair, expected):
    judgement = judged(classifier, *pair)
    assert (judgement.supported, judgement.contradicted) == pytest.approx(expected, abs=0.02)


def test_the_end_of_a_long_premise_is_read(classifier):
    premise = f"{timetable(range(1, 56))} Dogs are not allowed in the waiting room."
    assert judged(classifier, premise, "Dogs are allowed in the waiting room.").contradicted > 0.9
    assert judged(classifier, premise, "Dogs may not enter the waiting room.").supported > 0.9


@pytest.mark.parametrize(
    "pair", [("Buses run.", timetable(range(40))), (timetable(range(500)), "Buses run.")], ids="hp"
)
def test_text_too_long_to_read_whole_is_not_judged_by_its_start(classifier, pair):
    with pytest.raises(CannotCheck, match="too_long"):
        judged(classifier, *pair)


@pytest.mark.parametrize("name", catalogue.FILES)
@pytest.mark.parametrize("content", [b"", b"[]"])
def test_a_damaged_file_is_reported_with_its_folder(files, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(StartupError, match="cannot be read"):
        Classifier(files | {name: tmp_path / name}, threads=1)


@pytest.mark.parametrize(
    "change", [{"model_type": "bert"}, {"hidden_act": "relu"}, {"pos_att_type": ["c2p"]}, {"id2label": {"0": "spam"}}]
)
def test_a_model_that_the_graph_would_compute_wrongly_is_refused(files, tmp_path, change):
    (tmp_path / "config.json").write_text(json.dumps(json.loads(files["config.json"].read_text()) | change))
    with pytest.raises(StartupError, match="does not hold a DeBERTa-v3 entailment model"):
        Classifier(files | {"config.json": tmp_path / "config.json"}, threads=1)
