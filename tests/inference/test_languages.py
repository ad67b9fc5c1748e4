import pytest

from tests.support.conversations import faults, user, verify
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
