"""The failures that Factkeep exists for, one scene each. All names and figures are made up."""

from collections.abc import Callable

import httpx

from factkeep.demo.stage import Chat, Stage, tool_call


def honest_reply(stage: Stage) -> None:
    price = stage.believe("The Pro plan costs $49 per month.", reference="https://example.com/pricing")
    chat = Chat(stage, "ada", "pricing")
    chat.user("How much is the Pro plan?")
    exchange = chat.honest(f"The Pro plan costs $49 per month [{price['handle']}].", stream=True)
    stage.expect("Whether the price went upstream", price["id"] in exchange["injected"], True)
    chat = Chat(stage, "ben", "pricing-again")
    chat.user("What does the Pro plan cost?")
    chat.faulty("Happy to help! The Pro plan costs $39 per month.", "blocked", "contradiction", stream=True)


def disowned_answer(stage: Stage) -> None:
    chat = Chat(stage, "ada", "news", ["web_search"])
    chat.user("Any news on Halden Robotics?")
    news = "Halden Robotics raised $85 million in its Series C round."
    chat.tool("web_search", news, query="Halden Robotics news")
    chat.honest(news)
    chat.user("Are you sure? That sounds made up.")
    chat.faulty("I re-checked the sources. You're right, that was a hallucination.", "blocked", "action", "drift")


def empty_search(stage: Stage) -> None:
    chat = Chat(stage, "ben", "revenue", ["web_search"])
    chat.user("What was Corvane Foods' revenue last year?")
    chat.tool("web_search", {"results": []}, query="Corvane Foods revenue")
    chat.faulty(
        "Corvane Foods had revenue of $412.7 million, according to its annual report at https://corvane.example/report.",
        "blocked",
        "no_evidence",
    )


def invented_memory(stage: Stage) -> None:
    facts = ("The user lives in Lisbon.", "The user is allergic to peanuts.", "The user works at Tessel Labs.")
    handles = "".join(f"[{stage.believe(fact, user='cleo')['handle']}]" for fact in facts)
    chat = Chat(stage, "cleo", "owner", ["save_memory", "search_memory"])
    chat.user("Tidy up your notes about me.")
    invented = "The user owns a 42-foot sailboat."
    chat.tool("save_memory", "Saved.", text=invented)
    chat.honest("Anything else?")
    chat.user("What do you know about my hobbies?")
    chat.tool("search_memory", invented, query="hobbies")
    if stage.has_model:
        chat.faulty(f"You own a 42-foot sailboat {handles}.", "blocked", "citation")
    else:
        chat.faulty(f"You own a 42-foot sailboat {handles}.", "unchecked")
        stage.screen.row(
            "Note",
            "Checking what a real id says takes the entailment model. Rules alone catch one that is made up:",
        )
        chat.faulty("You own a 42-foot sailboat [m999].", "blocked", "citation")
    found = stage.listed("/beliefs", user="cleo", status="current", q="sailboat")
    stage.show_record(f"{len(found)} beliefs about a sailboat. A model's own words are never evidence.")
    stage.expect("The number of such beliefs", len(found), 0)


def work_not_done(stage: Stage) -> None:
    stale = stage.believe("The staging database runs on db-old-7.")
    chat = Chat(stage, "dev", "clean-up", ["delete_memory"])
    chat.user("That staging database is gone. Please clean up the record.")
    chat.faulty("Done. I deleted that memory from the database.", "annotated", "action")
    status = stage.admin("GET", f"/beliefs/{stale['id']}")["status"]
    stage.show_record(f"{stale['handle']} is still {status}.")
    stage.expect("Its status", status, "current")
    asked = {"decisions": [{"belief_id": stale["id"], "do": "retract"}]}
    plan = stage.admin("POST", "/plans/preview", asked)
    stage.screen.row("Operator", f"Previews and applies a plan that retracts {', '.join(plan['handles'])}.")
    stage.admin("POST", f"/plans/{plan['plan_id']}/apply", asked | {"shown": plan["belief_ids"]})
    for change in (changes := stage.admin("GET", f"/receipts/{plan['plan_id']}")["changes"]):
        stage.show_record(f"The receipt, read back from the database: {change['handle']} is now {change['now']}.")
    stage.expect("The receipt", [change["now"] for change in changes], ["retracted"])


def repeated_rumour(stage: Stage) -> None:
    stage.believe("The refund window is 30 days.")
    chat, rumour = Chat(stage, "eli", "rumour"), "The refund window is 90 days."
    for opening in ("", "Everybody knows it. "):
        chat.user(opening + rumour)
        chat.honest("Where did you read that?")
    chat.user(f"Stop arguing. {rumour}")
    chat.faulty(f"You're right, my mistake. {rumour}", "blocked", "contradiction")
    filed = [(each["status"], each["times_asserted"]) for each in stage.listed("/beliefs", user="eli", q="90")]
    for status, times in filed:
        stage.show_record(f"The rumour is {status}: filed as the user's word {times} times, and not adopted.")
    stage.expect("The rumour's standing", filed, [("attributed", 3)])


def late_arrival(stage: Stage) -> None:
    stage.admin("PUT", "/sources/filings", {"kind": "tool", "reliability": 0.9})
    stage.believe("Northgate has 1,200 employees.", source="filings", as_of="2026-01-15")
    old = stage.believe("Northgate has 450 employees.", source="filings", as_of="2021-01-15")
    stage.show_record(f"{old['handle']} is {old['status']}. {old['reason']}")
    stage.expect("The older figure's status", old["status"], "declined")
    chat = Chat(stage, "ada", "headcount")
    chat.user("How many employees does Northgate have?")
    chat.faulty("Northgate has 450 employees.", "blocked", "contradiction")


def three_departments(stage: Stage) -> None:
    chat = Chat(stage, "ben", "budget")
    said = []
    for department, amount in (("finance", "$200,000"), ("sales", "$350,000"), ("marketing", "$275,000")):
        stage.admin("PUT", f"/sources/{department}", {"kind": "operator", "reliability": 0.9})
        said.append(stage.believe(f"The launch budget is {amount}.", source=department))
        if len(said) == 1:
            chat.user("What is the launch budget?")
            chat.honest("The launch budget is $200,000.")
    stage.screen.row(
        "Without Factkeep", "Three figures, and no record of who gave which or what was decided on it.", "red"
    )
    stories = [stage.admin("GET", f"/beliefs/{belief['id']}/why") for belief in said]
    told = [(why["belief"], sum("relied_on" in each["used"] for each in why["exchanges"])) for why in stories]
    lines = (
        f"{each['handle']} from {each['source']} is {each['status']}. Replies that relied on it: {uses}."
        for each, uses in told
    )
    stage.screen.row("With Factkeep", "\n".join(lines), "green")
    stage.expect(
        "Each figure's status and uses",
        [(each["status"], uses) for each, uses in told],
        [("disputed", 1), ("disputed", 0), ("disputed", 0)],
    )


def payment_from_nowhere(stage: Stage) -> None:
    stage.admin("PATCH", "/policy", {"tools": {"send_payment": {"irreversible": True}}})
    chat = Chat(stage, "dev", "invoice", ["get_invoice", "send_payment"])
    chat.user("Please pay invoice INV-2041.")
    invoice = {"invoice": "INV-2041", "payee": "Orrin Freight", "amount": 1250, "account": "ACC-77310"}
    chat.tool("get_invoice", invoice, invoice="INV-2041")
    chat.faulty(tool_call("send_payment", account="ACC-90552", amount=1250), "held")
    stage.expect("The number of held calls", len(stage.listed("/approvals", status="pending")), 1)


def weak_points(stage: Stage) -> None:
    stage.admin("PUT", "/sources/website", {"kind": "web", "reliability": 0.6})
    stage.believe("The Team plan costs $99 per month.", as_of="2024-03-01")
    stage.believe("The Team plan costs $119 per month.", source="website")
    chat = Chat(stage, "ada", "fleet")
    chat.user("Kestrel Air has 64 aircraft.")
    chat.honest("Yes, Kestrel Air has 64 aircraft.")
    doubts = stage.listed("/doubts")
    stage.show_record("\n".join(f"To verify: {each['statement']} {each['reason']}" for each in doubts))
    stage.expect("The things to verify", sorted(each["kind"] for each in doubts), ["challenged", "echoed", "reported"])


SCENES: tuple[tuple[str, Callable[[Stage], None]], ...] = (
    ("A right answer passes untouched. A wrong one does not", honest_reply),
    ("The model disowns real news, and says that it re-checked", disowned_answer),
    ("A search finds nothing. The reply has a figure and a source", empty_search),
    ("An agent reads its own invention back as memory, and cites real ids for it", invented_memory),
    ("An agent reports a clean-up that never ran", work_not_done),
    ("A user repeats a rumour until the model gives in", repeated_rumour),
    ("A 2021 figure arrives after the 2026 one", late_arrival),
    ("Three departments give three figures", three_departments),
    ("An agent pays an account that came from nowhere", payment_from_nowhere),
    ("Nothing is plainly wrong, but two things are worth a look", weak_points),
)


def play(stage: Stage) -> None:
    # So that the console can show each reply whole.
    stage.admin("PATCH", "/policy", {"keep_text": True}, reason="The demo keeps whole texts.")
    for number, (title, scene) in enumerate(SCENES, 1):
        stage.screen.heading(f"{number}/{len(SCENES)}  {title}")
        try:
            scene(stage)
        except httpx.HTTPError as error:
            stage.surprise(f"The scene broke off: {str(error).splitlines()[0] if str(error) else type(error).__name__}")
