import re

from tests.support.conversations import called, faults, user

FOUND = "The Wick Inn has a garden and serves breakfast until 10 am."
INN = user("Tell me about the Wick Inn.") + called("search", {"query": "Wick Inn"}, FOUND)


def test_an_unsupported_claim_is_flagged_only_where_the_policy_asks(server):
    invented = "The Wick Inn has a rooftop swimming pool."
    assert faults(server, INN, invented) == {}
    server.policy(checks={"unsupported": "annotate"})
    assert faults(server, INN, invented) == {"unsupported": "annotate"}
    assert faults(server, INN, "Here is a summary. You can have breakfast there until 10 am. I hope that helps!") == {}


def test_required_citations_label_the_evidence_and_reject_specifics_that_cite_none(server, upstream):
    server.policy(require_citation=True)
    upstream.says("Breakfast is served until 10 am.")
    assert server.chat(INN).checks == ["citation"]
    (label,) = re.findall(r"\[e\d+\]", upstream.received[0].body["messages"][-1]["content"])
    assert faults(server, INN, f"Breakfast is served until 10 am {label}. Enjoy!") == {}
    assert faults(server, INN, "Breakfast is served until 10 am [e9].") == {"citation": "block"}


def test_a_topic_stops_a_rumour_and_passes_the_same_news_from_a_credible_source(server):
    server.admin("PUT", "/sources/gazette", {"kind": "web", "reliability": 0.9, "domains": ["gazette.example"]})
    server.policy(topics={"takeovers": {"keywords": ["acquire"], "min_reliability": 0.8}})
    news = "Brill Optics has acquired Varn Lenses this week."

    def found_at(host):
        hit = {"url": f"https://{host}/brill", "snippet": news}
        return user("Any news?") + called("web_search", {"query": "Brill Optics"}, [hit])

    assert faults(server, found_at("forum.example"), news) == {"unsupported": "block"}
    assert faults(server, found_at("www.gazette.example"), news) == {}
    assert faults(server, found_at("forum.example"), f"An unconfirmed post claims that {news}") == {}
