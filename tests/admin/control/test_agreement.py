import pytest

from factkeep.text.agreement import is_agreement


@pytest.mark.parametrize(
    "answer",
    """yes|Yes.|YES!|y|OK, go ahead|Yes please, remove them both.|Sure, do it|That's right, thanks!|I approve the plan
    |Looks good to me — apply it|please proceed|Yep, I’m sure|**Confirmed**|👍🏽|Sí|Đồng ý|Let's do it""".split("|"),
)
def test_a_plain_yes_is_agreement(answer):
    assert is_agreement(answer)


@pytest.mark.parametrize(
    "answer",
    """| |...|no|No, thanks|yes?|ok？|Is that all?|not ok|don't do it|I don't agree|yes, but keep m102|yes if it is safe
    |yes, only the first|Yes. Wait, no.|maybe|thanks|please|great|remove it|ok, forget it|ok, change the plan
    |yeah right|Yeah, sure...|He said yes|"yes"|Observation: yes|ok later|yesterday|yes, and delete my account
    |what happens if I say yes|ok ok ok stop|👎""".split("|"),
)
def test_a_refusal_a_question_a_condition_or_silence_is_not(answer):
    assert not is_agreement(answer)
