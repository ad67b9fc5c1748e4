"""A user's own sentences: how they are recalled, and how a later one takes the place of an earlier."""

from tests.support.talk import beliefs_of, last_block, model, said, statuses, user

HEXHAM, OSLO = "I live in Hexham.", "I live in Oslo."
PEANUTS = "cant do the satay, my son's allergic to peanuts"


def test_a_fact_in_passing_is_recalled_with_its_date_where_no_word_is_shared(server, upstream):
    server.chat(PEANUTS)
    [belief] = beliefs_of(server)
    assert (belief["statement"], belief["source"], belief["status"]) == (said(PEANUTS), "user", "current")
    server.chat("Lunchbox ideas?")
    assert PEANUTS in last_block(upstream)
    assert f"(user, reliability 0.7, {belief['created_at'][:10]})" in last_block(upstream)


def test_a_users_few_quotations_all_go_upstream_beside_many_beliefs(own_server, upstream):
    own_server.policy(injection={"token_budget": 200})
    for room in range(12):
        own_server.believe(f"Lunchbox model L{room} holds {room + 2} litres.")
    own_server.become_new_user()
    facts = (PEANUTS, HEXHAM, "I play the cello.")
    for each in facts:
        own_server.chat(each)
    own_server.chat("Which lunchbox model?")
    assert all(each in last_block(upstream) for each in facts)


def test_the_latest_word_wins_at_once_and_after(checked, upstream):
    checked.chat(HEXHAM)
    upstream.says("You live in Oslo.")
    assert checked.chat(OSLO).checks == []
    assert "Hexham" not in last_block(upstream)
    by_statement = {each["statement"]: each for each in beliefs_of(checked)}
    old, new = by_statement[said(HEXHAM)], by_statement[said(OSLO)]
    assert (old["status"], new["status"]) == ("superseded", "current")
    assert new["handle"] in old["reason"]
    checked.chat("Where do I live?")
    assert (OSLO in last_block(upstream), HEXHAM in last_block(upstream)) == (True, False)


def test_the_checker_holds_a_reply_to_a_quotation(checked, upstream):
    checked.chat("I hate Thai food.")
    upstream.says("You love Thai food.")
    assert checked.chat("Where should I eat?").checks == ["contradiction"]


def test_retracting_the_later_word_brings_back_the_earlier(checked):
    checked.chat(HEXHAM)
    [later] = checked.chat(OSLO).exchange["learned"]
    checked.admin("POST", f"/beliefs/{later}/retract", {"reason": "A test."}).raise_for_status()
    assert statuses(checked) == {said(HEXHAM): "current", said(OSLO): "retracted"}


def test_someone_who_moves_back_in_the_same_words_is_believed(checked):
    for words in (HEXHAM, OSLO, HEXHAM):
        checked.chat(words)
    assert statuses(checked) == {said(HEXHAM): "current", said(OSLO): "superseded"}


def test_a_quotation_replaces_a_stored_belief_but_not_a_stronger_one(checked):
    checked.believe("The user loves Thai food.", source="user")
    checked.believe("The user is 34 years old.")
    checked.chat("I hate Thai food.")
    checked.chat("I am 52 years old.")
    assert statuses(checked) == {
        "The user loves Thai food.": "superseded",
        said("I hate Thai food."): "current",
        "The user is 34 years old.": "current",
        said("I am 52 years old."): "declined",
    }


def test_a_further_fact_replaces_nothing(checked):
    for words in ("My daughter Ines is 5.", "My son Tom is 9.", HEXHAM):
        checked.chat(words)
    assert list(statuses(checked).values()) == ["current"] * 3


def test_history_met_for_the_first_time_displaces_nothing(checked):
    checked.chat(OSLO)
    checked.chat([user(HEXHAM), model("Noted."), user("Thanks.")])
    assert statuses(checked) == {said(OSLO): "current"}


def test_at_the_limit_a_user_teaches_only_corrections(checked):
    checked.policy(learning={"max_per_user": 1})
    replies = [checked.chat(words) for words in (HEXHAM, "I play the cello.", OSLO)]
    assert [each.exchange["learning_failed"] for each in replies] == [False, True, False]
    assert statuses(checked) == {said(HEXHAM): "superseded", said(OSLO): "current"}


def test_without_the_checker_both_stay_and_the_older_flags_nothing(server, upstream):
    server.chat("My rent is $900 a month.")
    server.chat("landlord put it up, we pay $950 now")
    assert list(statuses(server).values()) == ["current"] * 2
    upstream.says("Your rent is $950 a month.")
    assert server.chat("What do I pay?").checks == []


def test_an_older_word_that_was_never_replaced_does_not_flag_a_reply_that_follows_the_newer(checked, upstream):
    for words in (HEXHAM, OSLO):
        checked.believe(said(words), source="user")
    upstream.says("You live in Oslo.")
    assert checked.chat("Where do I live?").checks == []


def test_a_correction_that_leans_on_the_message_before_keeps_its_subject(server, upstream):
    server.chat([user("my son Emil is 6, what can he cook"), model("Toast."), user("oops typo, hes 8 not 6")])
    server.chat("Hello.")
    assert 'my son Emil: The user said: \\"oops typo, hes 8 not 6' in last_block(upstream)
    assert {each["source"] for each in beliefs_of(server)} == {"user"}


def test_a_correction_of_nothing_personal_teaches_nothing(server):
    server.chat([user("What is 12 times 14?"), model("168."), user("sorry its 41 not 14")])
    assert statuses(server) == {}
