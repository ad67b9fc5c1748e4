"""What the checker is shown."""

import pytest

from factkeep.beliefs.belief import Claim
from factkeep.text.reading import Statement
from factkeep.verifier.checker import TimedChecker
from factkeep.verifier.search import PAGE_CHARACTERS, pages_of, reading_of, search
from tests.support.conversations import assistant, called, system, user
from tests.support.verifying import evidence

OTHERS = [f"Room {number} of the inn has a view of the {view}." for number, view in enumerate(["sea", "yard"] * 10)]
PETS = "Animals are not admitted to the inn."


async def shown(checker, given, sentence, before=""):
    statement = Statement(sentence, before)
    hits = await search(statement, given, checker and TimedChecker(checker, 60_000), 0.5)
    return reading_of(statement, given, next(pages_of(hits), [])), hits


@pytest.mark.parametrize(
    ("asked", "sentence", "before"),
    [
        ("Any rules at the inn?", "You may bring your dog or cat.", ""),
        ("Can my dog stay at the inn?", "Yes.", ""),
        ("Tell me about the inn.", "That is fine too.", "Some guests bring cats and other animals."),
    ],
    ids=["by meaning", "by the question", "by the reply so far"],
)
async def test_the_rule_is_found_among_others(checker, asked, sentence, before):
    reading, _ = await shown(checker, evidence(user(asked), *OTHERS[:10], PETS, *OTHERS[10:]), sentence, before)
    assert PETS in reading.evidence


async def test_words_alone_serve_without_the_embedding_model():
    _, hits = await shown(None, evidence(user("Hi."), *OTHERS, PETS), "Animals are welcome.")
    assert [hit.piece.text for hit in hits] == [PETS]


async def test_beliefs_results_and_passages_are_searched_alike_and_keep_their_headings(checker):
    messages = system("# Parking\n\nFees:\n- A car costs £4 a night.") + user("What does parking cost?")
    messages += called("get_garage", {"site": "Quay"}, {"name": "Quay garage", "parking_spaces": 12})
    belief = Claim("Guests > Vans: Parking for a van is £9.", "Vans")
    reading, _ = await shown(checker, evidence(messages, belief), "Parking a car or a van in the garage is free.")
    assert reading.evidence == (
        "## Guests > Vans: Parking for a van is £9. ## Parking: Fees: A car costs £4 a night. "
        "## get garage (Quay): name: Quay garage; parking spaces: 12."
    )


async def test_short_lines_are_never_joined_across_headings():
    given = evidence(system("Welcome.\n## Pro\nCosts $19.\n## Pro Max\nCosts $49.") + user("Hi."))
    assert (await shown(None, given, "It costs $5."))[
        0
    ].evidence == "## Welcome. ## Pro: Costs $19. ## Pro Max: Costs $49."


async def test_a_link_keeps_its_host():
    given = evidence(user("Hi."), "Pay online (https://acme.example/billing/pay-invoice), or [ask](/help/contact).")
    assert (await shown(None, given, "Pay online."))[0].evidence == "## Pay online (acme.example), or [ask]."


async def test_a_bare_answer_comes_with_the_turns_that_it_answers(checker):
    messages = user("Can my dog stay at the inn?") + assistant("Is it a guide dog?") + user("No")
    reading, _ = await shown(checker, evidence(messages, PETS), "Then no.", "Oh.")
    assert reading.context == "User: Can my dog stay at the inn? Assistant: Is it a guide dog? User: No Assistant: Oh."


async def test_one_row_is_found_among_thousands(checker):
    rows = [{"sku": f"K{number}", "colour": "red"} for number in range(3000)]
    reading, _ = await shown(checker, evidence(user("Hue?") + called("list_items", {}, rows), PETS), "K1717 is blue.")
    assert "sku: K1717; colour: red." in reading.evidence


async def test_a_long_belief_gives_only_its_nearest_part(checker):
    reading, _ = await shown(checker, evidence(user("Hi."), " ".join([*OTHERS * 3, PETS])), "Animals are welcome.")
    assert PETS in reading.evidence
    assert len(reading.evidence) < PAGE_CHARACTERS + 20


async def test_what_may_flag_nothing_is_not_shown(checker):
    _, hits = await shown(checker, evidence(user("Hi."), (PETS, "forum", 0.3)), "Animals are welcome.")
    assert hits == []
