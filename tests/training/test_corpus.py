import pytest

from benchmarks.accuracy import CASES, interval
from training import cases
from training.classifiers import PHRASES
from training.recipe import CORPUS, HELD_OUT, ROUNDS, corpus_files

CASE = """@page a.md
Boots may be returned within 30 days.

@case
user: too late?
. Let me see.
rule: within 30 days
+ You have 30 days.
- number: You have 60 days.
. - Anything else?
"""


def sentences(paths):
    lines = (line for path in paths for case in cases.read(path).cases for line in case.lines)
    return {cases.bare(line.text) for line in lines if line.mark != "." and len(line.text) > 40}


def test_a_twin_stands_in_place_of_the_line_above_it(tmp_path):
    (tmp_path / "shop.txt").write_text(CASE)
    (case,) = cases.read(tmp_path / "shop.txt").cases
    ((line, lines),) = case.faulty()
    assert (line.kind, line.rules) == ("number", ("within 30 days",))
    assert cases.reply_of(lines)[0] == "Let me see. You have 60 days.\n- Anything else?"


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("rule: within 30", "rule: within 31", "not in the evidence"),
        ("- number", "- figure", "needs a kind"),
        ("user:", "guest:", "unreadable line"),
    ],
)
def test_a_faulty_case_is_refused(tmp_path, old, new, said):
    (tmp_path / "shop.txt").write_text(CASE.replace(old, new))
    with pytest.raises(ValueError, match=said):
        cases.read(tmp_path / "shop.txt")


def test_the_corpus_shares_no_sentence_with_the_test_cases():
    corpus, tested = sentences(CORPUS.glob("*/*.txt")), sentences(CASES.glob("*.txt"))
    assert (len(corpus) > 5000, len(tested) > 300, corpus & tested) == (True, True, set())


def test_the_phrases_share_no_sentence_with_the_test_cases_of_topics():
    lines = (line for path in PHRASES.glob("*/*.txt") for line in path.read_text("utf-8").splitlines())
    tested = {cases.bare(line.text) for case in cases.read(CASES / "topics" / "test.txt").cases for line in case.lines}
    assert (len(tested) > 100, tested & {cases.bare(line.partition(" | ")[2]) for line in lines}) == (True, set())


def test_every_file_is_either_trained_on_or_held_out():
    trained = {path for each in ROUNDS for pattern in each.corpus for path in corpus_files(pattern, held_out=False)}
    held_out = set(corpus_files("*/*", held_out=True))
    assert (len(held_out), trained & held_out) == (len(HELD_OUT), set())
    assert trained | held_out == set(CORPUS.glob("*/*.txt"))


def test_the_interval_is_wilsons():
    assert interval(0, 10) == pytest.approx((0, 0.2775), abs=1e-4)
    assert interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
