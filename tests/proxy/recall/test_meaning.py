"""Recall by meaning, with the real embedding model."""

import json
import shutil

import pytest

from factkeep.errors import StartupError
from factkeep.inference import catalogue
from factkeep.settings import Settings
from tests.support.server import serve
from tests.support.services import eventually, run_sql
from tests.support.talk import last_block, model, user

NEEDED = "Dogs are welcome in the garden rooms."
# It has no term in common with any belief here.
REWORDED = "Could I bring my puppy along?"
OTHERS = """Breakfast is served until 10 am. The lift holds six people. Towels are changed daily. The sauna is on the
roof. Invoices are sent by email. The car park has 40 spaces. Smoking is forbidden indoors. The bar stocks local beer.
The wifi password is on the key card. Laundry takes two days. The safe fits a laptop. Taxis wait by the gate."""
ROOM_FOR_THREE = {"token_budget": 70}


def furnish(server):
    needed = server.believe(NEEDED)
    for statement in OTHERS.split(".")[:-1]:
        server.believe(" ".join(statement.split()) + ".")
    return needed


def sent_for(server, upstream, messages):
    server.chat(messages)
    return last_block(upstream).partition("</factkeep>")[0]


def serving(upstream, folder, **settings):
    return serve(upstream.url, folder, **{"embedding_model": "english", "embedding_timeout_s": 60, **settings})


@pytest.fixture(scope="module")
def _hotel(_shared_upstream, tmp_path_factory):
    with serving(_shared_upstream, tmp_path_factory.mktemp("hotel")) as server:
        furnish(server)
        server.policy(injection=ROOM_FOR_THREE, learning={"enabled": False})
        eventually(lambda: NEEDED in sent_for(server, _shared_upstream, REWORDED))
        yield server


@pytest.fixture
def hotel(_hotel, upstream):
    _hotel.become_new_user()
    return _hotel


def test_a_short_follow_up_is_read_with_the_question_before_it(hotel, upstream):
    assert NEEDED in sent_for(hotel, upstream, [user(REWORDED), model("When?"), user("In June.")])


@pytest.mark.parametrize(
    "question", ["", "\ud83d", "[SEP] [CLS]", "犬を連れて行けますか", "bark " * 50_000], ids=range(5)
)
def test_any_question_is_answered(hotel, question):
    body = json.dumps({"model": "scripted", "messages": [user(question)]})
    assert hotel.http.post("/v1/chat/completions", content=body, headers=hotel.headers()).status_code == 200
    assert "embedding_failed" not in hotel.log.read_text()


def test_a_belief_is_found_by_its_owner_alone_and_only_while_it_stands(hotel, upstream):
    owner, question = hotel.user, "Which instrument do I practise?"
    hotel.believe("The violin lesson is on Friday.", internal=True)
    mine = hotel.believe("The cello was rented from a music school in the old town.")
    hotel.believe("The parcel from the bookshop is waiting at the front desk.")
    eventually(lambda: "cello" in sent_for(hotel, upstream, question))
    assert "violin" not in last_block(upstream)
    hotel.become_new_user()
    assert "cello" not in sent_for(hotel, upstream, "Tell me about the cello from the music school.")
    hotel.user = owner
    hotel.admin("POST", f"/beliefs/{mine['id']}/retract", {"reason": "Wrong."}).raise_for_status()
    assert "cello" not in sent_for(hotel, upstream, question)


def test_vectors_are_made_only_over_the_budget_survive_a_restart_and_go_with_their_user(
    database_url, upstream, tmp_path
):
    def sql(statement):
        return run_sql(database_url or tmp_path / "data" / "factkeep.db", statement)

    with serving(upstream, tmp_path, database_url=database_url) as server:
        server.user = "ann"
        needed = furnish(server)
        assert NEEDED in sent_for(server, upstream, REWORDED)
        assert sql("SELECT belief_id FROM embeddings") == []
        server.policy(injection=ROOM_FOR_THREE, learning={"enabled": False})
        eventually(lambda: NEEDED in sent_for(server, upstream, REWORDED))
    # Only a server that reads the stored vectors would now take the sauna for the dogs.
    sql(
        f"UPDATE embeddings SET vector = (SELECT vector FROM embeddings WHERE belief_id = '{needed['id']}') "
        "WHERE belief_id = (SELECT id FROM beliefs WHERE statement LIKE 'The sauna%')"
    )
    with serving(upstream, tmp_path, database_url=database_url) as server:
        server.user = "ann"
        eventually(lambda: NEEDED in sent_for(server, upstream, REWORDED))
        assert "sauna" in last_block(upstream)
        server.admin("DELETE", "/users/ann").raise_for_status()
        assert sent_for(server, upstream, REWORDED) == ""
    assert sql("SELECT belief_id FROM embeddings") == []


def test_words_serve_where_the_model_is_damaged(upstream, tmp_path):
    shutil.copy(catalogue.fetch_embedding("english")[1], tmp_path / "tokenizer.json")
    (tmp_path / "model.onnx").write_bytes(b"not a model")
    with serving(upstream, tmp_path, embedding_model=tmp_path) as server:
        furnish(server)
        server.policy(injection=ROOM_FOR_THREE)
        eventually(
            lambda: NEEDED in sent_for(server, upstream, "Dogs?") and "embedding_failed" in server.log.read_text()
        )
        assert NEEDED in sent_for(server, upstream, "Are dogs welcome?")


@pytest.mark.parametrize(
    ("model", "embedding_model", "expected"),
    [
        ("none", None, None),
        ("multilingual", None, "multilingual"),
        ("large", None, "english"),
        ("english", "none", None),
        ("none", "english", "english"),
    ],
)
def test_the_embedding_model_follows_the_entailment_model_unless_named(model, embedding_model, expected):
    assert catalogue.embedding_model(Settings(model=model, embedding_model=embedding_model)) == expected


def test_a_folder_without_the_files_is_refused_by_name(tmp_path):
    with pytest.raises(StartupError, match=r"FACTKEEP_EMBEDDING_MODEL.*tokenizer\.json"):
        catalogue.embedding_model(Settings(embedding_model=str(tmp_path)))
