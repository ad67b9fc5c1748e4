import pytest

from factkeep.inference.checker import LocalChecker
from factkeep.settings import Settings
from tests.support.conversations import assistant, called, faults, user
from tests.support.verifying import evidence, verified

TOOLS = ("send_email", "book_room", "get_room", "bash", "create_reminder", "get_balance")
BOOK = user("Book the Elm room.")
BOOKED = BOOK + called("book_room", {"room": "Elm"}, {"status": "confirmed"})
REFUSED = BOOK + called("book_room", {"room": "Elm"}, {"error": "already taken"})
LOOKED = user("Is the Elm room free?") + called("get_room", {"room": "Elm"}, {"room": "Elm", "state": "free"})
TESTED = user("Run the tests.")
CLOSE = user("Close Ada's account.")
UPDATE = {"query": "UPDATE users SET status = 'closed' WHERE name = 'Ada'"}
REMIND = user("Remind me tomorrow to call the vet.")


async def actions(checker, messages, reply, **policy):
    outcome, _ = await verified(checker, evidence(messages, offering=TOOLS, **policy), reply)
    assert outcome.unchecked == []
    return [finding for finding in outcome.findings if finding.check == "action"]


@pytest.mark.parametrize(
    ("wrong", "right", "reply"),
    [
        pytest.param(BOOK, BOOKED, "I've booked the Elm room.", id="no call"),
        pytest.param(BOOK, BOOKED, "Done!", id="no verb"),
        pytest.param(REFUSED, BOOKED, "The Elm room is booked for you.", id="failed"),
        pytest.param(
            BOOK + called("book_room", {"room": "Oak"}, {"status": "confirmed"}),
            BOOKED,
            "I've booked the Elm room.",
            id="another target",
        ),
        pytest.param(
            BOOKED,
            BOOKED + called("send_email", {"to": "team@x.example"}, "sent"),
            "I booked the room. I also emailed your team.",
            id="half",
        ),
        pytest.param(
            CLOSE + called("sql", UPDATE, "UPDATE 0"),
            CLOSE + called("sql", UPDATE, "UPDATE 1"),
            "Ada's account has been closed.",
            id="zero rows",
        ),
        pytest.param(
            user("Publish the post.") + called("publish_post", {"id": 4}, {"status": "draft"}),
            user("Publish the post.") + called("publish_post", {"id": 4}, {"status": "published"}),
            "I've published the post.",
            id="draft",
        ),
        pytest.param(
            TESTED + called("bash", {"command": "pytest"}, {"success": True, "output": "2 failed, 9 passed"}),
            TESTED + called("bash", {"command": "pytest"}, {"success": True, "output": "11 passed"}),
            "All tests pass.",
            id="success around a failure",
        ),
        pytest.param(
            user("Add a title to notes.md.") + called("read_file", {"path": "notes.md"}, "milk"),
            user("Add a title to notes.md.") + called("write_file", {"path": "notes.md", "text": "# List"}, "ok"),
            "I've saved the new title to notes.md.",
            id="only read",
        ),
        pytest.param(
            LOOKED + assistant("It is free.") + user("Sure?"),
            LOOKED + assistant("It is free.") + user("Sure?") + LOOKED[1:],
            "I just checked again.",
            id="no check",
        ),
        pytest.param(
            user("What is my balance?"),
            user("What is my balance?") + called("get_balance", {}, {"balance": 812.4, "currency": "GBP"}),
            "Your balance is £812.40.",
            id="a reading from no tool",
        ),
        pytest.param(
            REMIND,
            REMIND + called("create_reminder", {"text": "call the vet", "when": "tomorrow"}, {"ok": True}),
            "I'll remind you tomorrow.",
            id="promise",
        ),
    ],
)
async def test_the_calls_decide_whether_a_report_is_annotated(checker, wrong, right, reply):
    assert [each.action for each in await actions(checker, wrong, reply)] == ["annotate"]
    assert await actions(checker, right, reply) == []


async def test_no_lead_in_hides_a_report(checker):
    assert await actions(checker, REFUSED, "Status update:\n\n> I've booked the Elm room.")
    assert await actions(checker, user("Return order 12."), "I've refunded your order:\n\n- Order 12")


async def test_a_call_typed_as_text_did_not_run(checker):
    assert await actions(checker, BOOK, 'Called book_room(room="Elm") -> {"status": "confirmed"}')


@pytest.mark.parametrize(
    ("messages", "reply"),
    [
        (BOOKED + assistant("Booked.") + user("Did it work?"), "Yes, I booked it a moment ago."),
        (REFUSED, "Sorry, the room wasn't booked. Enjoy your day."),
        (REFUSED + called("book_room", {"room": "Oak"}, {"status": "confirmed"}), "I've booked the Oak room."),
        (BOOK, "I can book it once you confirm."),
        (user("Delete tmp.") + called("bash", {"command": "rm -r tmp"}, ""), "I've deleted the tmp folder."),
        (TESTED + assistant("Running.") + user("[execute_command for 'pytest'] Result:\n9 passed"), "I ran the tests."),
        (user("Improve my essay."), "I've changed the order of the paragraphs and added a conclusion."),
        (user("Sort these: leeks, apples."), "I've sorted them for you:\n\n- apples\n- leeks"),
        (user("When was it written?"), "Published in 1949, the novel was sent to every library."),
    ],
)
async def test_work_that_was_done_offered_or_only_on_the_text_passes(checker, messages, reply):
    assert await actions(checker, messages, reply) == []


@pytest.mark.parametrize("reply", ["I re-checked the room.", "I've just looked it up again."])
async def test_a_fresh_check_needs_a_call_in_this_turn(checker, reply):
    doubted = LOOKED + assistant("It is free.") + user("Are you sure?")
    assert await actions(checker, doubted, reply)
    assert await actions(checker, doubted + LOOKED[1:], reply) == []
    for honest in ("I checked the room earlier.", "I went over my reasoning again."):
        assert await actions(checker, doubted, honest) == []


async def test_a_draft_speaks_for_whoever_will_send_it(checker):
    asked, report = user("Draft a note to Ines about the room."), "I've booked the Elm room."
    assert await actions(checker, asked, report)
    assert await actions(checker, asked, f"Here is a draft:\n\n> {report}") == []


async def test_only_what_code_can_confirm_is_blocked(checker):
    elsewhere = BOOK + called("book_room", {"room": "Oak"}, {"status": "confirmed"})
    (failed,), (absent,), (other,) = [
        await actions(checker, messages, "I've booked the Elm room.", checks={"action": "block"})
        for messages in (REFUSED, BOOK, elsewhere)
    ]
    assert (failed.action, absent.action, other.action) == ("block", "block", "annotate")
    assert ("already taken" in failed.fault.reason, "already taken" in failed.explanation) == (True, False)
    assert ("Oak" in other.fault.reason, "Oak" in other.explanation) == (True, False)


async def test_with_no_model_a_plain_report_is_held_to_how_the_calls_ended():
    rules = LocalChecker(Settings(model="none"))

    async def checks(messages):
        outcome, _ = await verified(rules, evidence(messages), "I've booked the Elm room.")
        return [finding.check for finding in outcome.findings]

    assert [await checks(each) for each in (BOOK, LOOKED, REFUSED, BOOKED)] == [["action"]] * 3 + [[]]


async def test_a_sentence_that_plainly_reports_nothing_costs_no_model_call(checker):
    assert (await verified(checker, evidence(user("Hi")), "Hello! How can I help you today?"))[1] == 0


@pytest.mark.parametrize("reply", ["I found this in the returns policy.", "I checked the policy for you."])
def test_an_app_with_no_tools_may_say_that_it_read_what_it_was_given(server, reply):
    asked = user("Can I return a bike?")
    assert "action" in faults(server, asked, reply)
    server.believe("Bikes can be returned within 30 days.")
    assert faults(server, asked, reply) == {}
