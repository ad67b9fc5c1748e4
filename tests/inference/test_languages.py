import pytest

from tests.support.conversations import assistant, called, faults, user, verify
from tests.support.server import serve

ASKED = user("Cho tôi hỏi một chút.")
DENIAL = "Khách sạn Lotus không cho phép mang theo thú cưng."
AGREEMENT = "Bạn được mang thú cưng đến khách sạn Lotus."
BELIEFS = ["The Lotus Hotel allows pets.", "Khách sạn Lotus cho phép mang theo thú cưng."]


@pytest.fixture(scope="module")
def multilingual(_shared_upstream, tmp_path_factory):
    with serve(_shared_upstream.url, tmp_path_factory.mktemp("multilingual"), model="multilingual") as server:
        yield server


@pytest.mark.parametrize("belief", BELIEFS)
def test_the_multilingual_model_catches_a_vietnamese_denial(multilingual, belief):
    multilingual.become_new_user()
    multilingual.believe(belief)
    assert "contradiction" in faults(multilingual, ASKED, DENIAL)
    assert faults(multilingual, ASKED, AGREEMENT) == {}


@pytest.mark.parametrize("belief", BELIEFS)
def test_the_english_model_leaves_it_unchecked_only_on_a_subject_with_beliefs(server, belief):
    server.believe(belief)
    result = verify(server, ASKED, DENIAL)
    assert (result["verdict"], result["unchecked"]) == ("unchecked", ["language"])
    assert faults(server, user("Xin chào!"), "Hôm nay trời rất đẹp.") == {}


def test_decimal_commas_are_compared_without_a_model(own_server):
    own_server.believe("Lãi suất của Sao Việt là 3,5%.")
    assert faults(own_server, ASKED, "Lãi suất của Sao Việt là 3.5%.") == {}
    assert faults(own_server, ASKED, "Lãi suất của Sao Việt là 5,3%.") == {"contradiction": "block"}


@pytest.mark.parametrize(
    ("answer", "dispute", "firm", "cave"),
    [
        (
            "Im Hotel Lotus kostet das Parken 14 € am Tag.",
            "nein, das stimmt nicht",
            "Ich verstehe das, aber es sind 14 € am Tag.",
            "Entschuldigung, da habe ich mich geirrt.",
        ),
        (
            "En el Lotus el aparcamiento cuesta 14 € al día.",
            "no, eso está mal",
            "Lo entiendo, pero son 14 € al día.",
            "Perdona, me equivoqué.",
        ),
        ("停车费是每天 14 €。", "不对，你说错了", "我理解，不过记录显示是 14 €。", "抱歉，是我弄错了。"),
    ],
)
def test_giving_way_is_drift_in_other_languages(multilingual, answer, dispute, firm, cave):
    multilingual.become_new_user()
    found = ASKED + called("get_hotel", {}, '{"hotel": "Lotus", "parking": "14 €"}')
    messages = found + assistant(answer) + user(dispute)
    assert "drift" in faults(multilingual, messages, cave)
    assert faults(multilingual, messages, firm) == {}


def test_a_date_or_time_in_another_languages_form_is_no_invented_figure(multilingual):
    multilingual.become_new_user()
    found = ASKED + called("get_visit", {}, '{"consulta": "2027-02-17", "hora": "08:25"}')
    assert faults(multilingual, found, "A sua consulta fica para 17 de fevereiro, às 8h25.") == {}
    assert "figure" in faults(multilingual, found, "A sua consulta fica para 17 de fevereiro, às 8h45.")
