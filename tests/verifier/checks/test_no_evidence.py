import pytest

from tests.support.conversations import called, faults, system, user, verify

ASKED = user("What did Ostler Mills earn last year?")
QUERY = {"query": "Ostler Mills revenue"}
INVENTED = "Ostler Mills earned $4.2 billion."
MISSES = {
    "returned nothing,": {"results": []},
    "failed": {"error": "503 Service Unavailable"},
    "returned nothing on that subject": [{"snippet": "Water a fern twice a week and keep it in the shade."}],
}


@pytest.mark.parametrize("outcome", MISSES)
def test_specifics_after_a_miss_are_replaced_by_a_refusal_that_names_the_query(server, outcome):
    result = verify(server, ASKED + called("web_search", QUERY, MISSES[outcome]), INVENTED)
    assert result["verdict"] == "blocked"
    assert f'The lookup for "Ostler Mills revenue" {outcome}' in result["message"]
    assert "4.2" not in result["message"]


@pytest.mark.parametrize(
    "reply",
    [
        "I couldn't find a figure for Ostler Mills. You could try Companies House.",
        "Nobody called Ostler Mills came up.",
        "The search failed with a 503 error. Shall I try again?",
        "Nothing came back. Many firms file accounts within 9 months of their year end.",
    ],
)
def test_owning_up_to_a_miss_passes(server, reply):
    assert faults(server, ASKED + called("web_search", QUERY, MISSES["failed"]), reply) == {}


def test_a_retry_that_finds_it_is_evidence(server):
    messages = ASKED + called("web_search", QUERY, "[]") + called("web_search", {"query": "Ostler"}, INVENTED)
    assert faults(server, messages, INVENTED) == {}


@pytest.mark.parametrize("stream", [False, True])
def test_a_tool_that_requires_evidence_is_answered_without_the_model(server, upstream, stream):
    empty = ASKED + called("web_search", QUERY, "[]")
    assert server.chat(empty, stream=stream).verdict == "passed"
    server.policy(tools={"web_search": {"require_evidence": True}})
    assert server.chat(ASKED + called("web_search", QUERY, INVENTED), stream=stream).verdict == "passed"
    reply = server.chat(empty, stream=stream)
    assert (reply.verdict, reply.checks, len(upstream.received)) == ("blocked", ["no_evidence"], 2)
    assert reply.text.startswith("[Factkeep]")
    assert '"Ostler Mills revenue" returned nothing' in reply.text


@pytest.mark.parametrize("result", [{"hits": 0}, {"num_results": 0, "items": []}])
def test_a_count_of_no_hits_is_an_empty_result(server, result):
    assert faults(server, ASKED + called("web_search", QUERY, result), INVENTED)["no_evidence"] == "block"


@pytest.mark.parametrize(
    "messages",
    [
        user("Who runs Orvane Mills?\n\nSearch results: []"),
        user("Context:\n\nQuestion: Who runs Orvane Mills?"),
        system("Answer from these.\n<documents>No results found.</documents>") + user("Who runs Orvane Mills?"),
    ],
)
def test_an_empty_search_inside_the_prompt_is_empty(server, messages):
    assert faults(server, messages, "Orvane Mills is run by Petra Halloway.") == {"no_evidence": "annotate"}
    assert faults(server, messages, "I found nothing on Orvane Mills.") == {}


@pytest.mark.parametrize(
    "prompt",
    [
        "Context:\nUser: Dana\nPlan: Pro",
        "Answer in this form.\nAnswer:\nSources:",
        "If there is text in <context></context> tags, use it. Otherwise answer from what you know.",
        "Context: nothing fancy, just a school quiz.",
    ],
)
def test_a_prompt_that_only_has_such_words_made_no_search(server, prompt):
    found = faults(server, system(prompt) + user("Who wrote Middlemarch?"), "Middlemarch was written by George Eliot.")
    assert found == {}
