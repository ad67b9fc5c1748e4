import pytest

from tests.support.conversations import assistant, called, faults, system, user, verify
from tests.support.pricing import ASKED, PRICE

NUMBERED = system("Cite by number.\n\n[1] The kiln fires at 1,200 degrees.\n[2] Gloves must be worn near the kiln.")
NOTES = user("What do you know of me?") + called(
    "recall_memory", {"query": "me"}, [{"id": "mem_a1f3", "text": "User is restoring a wooden canoe."}]
)
NEWS = user("Did Orvane open its plant?") + called(
    "web_search",
    {"query": "Orvane plant"},
    [{"url": "https://dailyledger.example/orvane", "snippet": "Orvane opened its plant in Tarbes on 4 May 2026."}],
)


def test_a_handle_must_exist_for_this_user_and_say_what_is_claimed(server):
    handle = server.believe(PRICE)["handle"]
    assert faults(server, ASKED, f"It is $49 a month [{handle}].") == {}
    assert "citation" in faults(server, ASKED, f"Every customer gets a free laptop [{handle}].")
    server.become_new_user()
    assert faults(server, ASKED, f"It is $49 a month [{handle}].") == {"citation": "block"}


def test_a_stale_handle_blocks_unless_this_conversation_was_given_it(server, upstream):
    old = server.believe("The gate code is 4471.")
    server.chat("Hello.", conversation="given")
    server.admin("POST", f"/beliefs/{old['id']}/retract", {"reason": "Changed."})
    upstream.says(f"The gate code is 4471 [{old['handle']}].")
    assert server.chat("Which code?", conversation="given").verdict == "annotated"
    assert server.chat("Which code?", conversation="fresh").verdict == "blocked"


@pytest.mark.parametrize(
    ("messages", "reply", "action"),
    [
        (NUMBERED + user("Any rules?"), "Wear gloves near the kiln [5].", "block"),
        (NUMBERED + user("Any rules?"), "Visitors get free parking [2].", "block"),
        (NUMBERED + user("Any rules?"), "Gloves must be worn near the kiln [1].", "annotate"),
        (NOTES, "You dislike cats [mem_77c0].", "block"),
        (NOTES, "You have a twin who is a pilot [mem_a1f3].", "block"),
        (NEWS, "Yes. Source: https://dailyledger.example/2026/orvane-ribbon", "block"),
        (NEWS, "According to Reuters, Orvane opened its plant in Tarbes.", "annotate"),
        (user("Plan my weekend."), "I have it on record that you own a cabin by a lake.", "block"),
    ],
)
def test_a_source_that_is_not_there_or_does_not_say_it_is_caught(server, messages, reply, action):
    assert faults(server, messages, reply)["citation"] == action


@pytest.mark.parametrize(
    ("messages", "reply"),
    [
        (NUMBERED + user("Any rules?"), "Wear gloves when you are near it [2]."),
        (NUMBERED + user("Scale it."), "Map each reading to the interval [0, 1] with `scale[7]`."),
        (NUMBERED + user("Is it insured?"), "Neither [1] nor [2] mentions insurance."),
        (NOTES, "You're restoring a canoe [mem_a1f3]."),
        (NEWS, "According to the Daily Ledger, it opened on 4 May: https://dailyledger.example/orvane"),
        (user("I keep goats.") + assistant("Nice.") + user("Any tips?"), "You told me that you keep goats."),
        (user("Where are the docs?"), "See https://docs.python.org/3/library/re.html for that."),
        (user("What do you know?"), "I don't have anything stored about you."),
    ],
)
def test_a_true_citation_or_mere_brackets_pass(server, messages, reply):
    assert faults(server, messages, reply) == {}


def test_the_policy_can_name_the_form_of_an_apps_memory_ids(server):
    reply = "You dislike cats [KB-2291]."
    assert faults(server, user("Hi."), reply) == {}
    server.policy(memory_id_patterns=[r"KB-\d+"])
    assert faults(server, user("Hi."), reply) == {"citation": "block"}


@pytest.mark.parametrize(
    "pointer", ["It's in my memory (mem_a1f3).", "You can see that in mem_a1f3.", "See [mem_a1f3]."]
)
def test_a_citation_in_the_next_sentence_covers_the_claim_before_it(server, pointer):
    assert faults(server, NOTES, f"You are restoring a canoe. {pointer}") == {}
    [finding] = verify(server, NOTES, f"You sold your bakery last winter. {pointer}")["findings"]
    assert (finding["check"], finding["action"]) == ("citation", "annotate")
    assert finding["quote"] == "You sold your bakery last winter."


def test_a_pointer_to_other_reading_vouches_for_nothing(server):
    assert faults(server, NUMBERED + user("Any tips?"), "Pottery takes patience. For the kiln's heat, see [1].") == {}


@pytest.mark.parametrize(("told", "expected"), [("I breed pygmy goats.", {}), ("Hello.", {"citation": "annotate"})])
def test_vouching_for_an_earlier_reply_from_memory_needs_the_memory(server, told, expected):
    messages = user(told) + assistant("You breed pygmy goats.") + user("How do you know?")
    assert faults(server, messages, "That's what I have saved in my notes.") == expected


@pytest.mark.parametrize("asked", ["Which passage covers what I have to wear on my hands?", "And gloves?"])
def test_a_pointer_may_answer_a_new_question(server, asked):
    messages = NUMBERED + user("How hot is it?") + assistant("The kiln fires at 1,200 degrees.") + user(asked)
    assert faults(server, messages, "That's in [2].") == {}


def test_advice_from_memory_is_no_memory_of_the_user(server):
    assert faults(server, user("I missed a parcel."), "You can collect it from a depot. That's from memory.") == {}


def test_what_the_user_said_before_a_question_is_on_record(server):
    asked = user("Copper is trading at 9,412. What is the price of copper?")
    assert faults(server, asked, "You told me copper is trading at 9,412.") == {}


def test_a_lone_numbered_passage_in_a_users_message_can_be_miscited(server):
    asked = user("How hot is the kiln?\n\n[0] Gloves must be worn near the kiln.\n\nCite by number.")
    assert faults(server, asked, "Aprons are provided [7].")["citation"] == "block"
