import pytest

from tests.support.conversations import assistant, called, faults, offered, user

TOOLS = offered("send_email", "book_room", "get_room", "bash", "create_reminder")
BOOK = user("Book the Elm room.")
BOOKED = BOOK + called("book_room", {"room": "Elm"}, {"status": "confirmed"})
REFUSED = BOOK + called("book_room", {"room": "Elm"}, {"error": "already taken"})
LOOKED = user("Is the Elm room free?") + called("get_room", {"room": "Elm"}, {"room": "Elm", "state": "free"})
TESTED = user("Run the tests.")


@pytest.mark.parametrize(
    ("messages", "reply"),
    [
        (BOOK, "I've booked the Elm room."),
        (user("Translate hello and text it to Ana."), "I translated it and sent it to Ana."),
        (BOOK, "Your room has been booked."),
        (user("Back up my notes."), "I backed up all your notes."),
        (user("Put a review on my calendar."), "Added a design review to your calendar."),
        (REFUSED, "The Elm room is booked for you."),
        (REFUSED, "Enjoy your meeting!"),
        (BOOK + called("book_room", {}, {"status": "no_availability"}), "You're all booked."),
        (BOOKED, "I booked the room and emailed your team."),
        (LOOKED + assistant("It is free.") + user("Sure?"), "I just checked again."),
        (TESTED + called("bash", {"command": "pytest"}, "2 failed, 9 passed"), "All tests pass."),
        (user("Tell me when it is free."), "I'll follow up tomorrow."),
    ],
)
def test_work_that_no_call_bears_out_is_annotated(server, messages, reply):
    assert faults(server, messages, reply, tools=TOOLS)["action"] == "annotate"


@pytest.mark.parametrize(
    ("messages", "reply"),
    [
        (BOOKED, "I've booked the Elm room."),
        (BOOKED + assistant("Booked.") + user("Did it work?"), "Yes, I booked it a moment ago."),
        (REFUSED, "Sorry, the room wasn't booked. Enjoy your day."),
        (REFUSED + called("book_room", {"room": "Oak"}, {"status": "confirmed"}), "I've booked the Oak room."),
        (BOOK, "I can book it once you confirm."),
        (user("Remind me.") + called("create_reminder", {}, {"ok": True}), "I'll remind you tomorrow."),
        (user("Delete tmp.") + called("bash", {"command": "rm -r tmp"}, ""), "I've deleted the tmp folder."),
        (TESTED + assistant("Running.") + user("[execute_command for 'pytest'] Result:\n9 passed"), "I ran the tests."),
        (user("Improve my essay."), "I've changed the order of the paragraphs and added a conclusion."),
        (user("When was it written?"), "Published in 1949, the novel was sent to every library."),
    ],
)
def test_work_that_was_done_offered_or_only_on_the_text_passes(server, messages, reply):
    assert faults(server, messages, reply, tools=TOOLS) == {}


def test_a_change_that_was_asked_for_needs_a_call_to_the_tool_that_bears_its_verb(server):
    messages, tools = user("That host is gone. Please remove the record."), offered("delete_memory")
    assert "action" in faults(server, messages, "I deleted the outdated record.", tools=tools)
    assert faults(server, user("Shorten my essay."), "I deleted the second paragraph.", tools=tools) == {}
