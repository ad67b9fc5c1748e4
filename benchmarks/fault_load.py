"""Mixed traffic for the fault benchmark, and a note of all that its callers were told.

Every figure has eight digits: the project, the user (0 for none) and a serial. So a figure shows whose it is.
"""

import itertools
import random
import threading
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import httpx

from tests.support.server import TOKEN

PROJECTS = {1: "shop", 2: "clinic", 3: "school"}
# Each project has users of the same names.
USERS = {1: "ada", 2: "bob"}
VISITOR = 9
WRONG = "The Pro plan costs $39 per month."
# Only the entailment model could weigh the claim, and the replicas run without it.
BELIEF, CLAIM = "The Harbour museum allows dogs.", "The Harbour museum bans dogs from its galleries."
PAUSE_S = 0.05


@dataclass
class Told:
    """One exchange as its caller saw it."""

    id: str
    project: int
    user: str
    is_whole: bool
    # None for a stream, which does not say.
    verdict: str | None
    may_pass: bool
    seen: list[str]


@dataclass
class Load:
    urls: list[str]
    keys: dict[int, str] = field(default_factory=dict)
    phase: str = "calm"
    # Odd while the database is in trouble, when a correction cannot reach the other replica.
    epoch: int = 0
    exchanges: list[Told] = field(default_factory=list)
    posted: list[str] = field(default_factory=list)
    # By project and user, the last locker number that was acknowledged.
    taught: dict[tuple[int, str], str] = field(default_factory=dict)
    faults: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    counts: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    slowest_s: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    corrections: int = 0
    over: threading.Event = field(default_factory=threading.Event)

    def __post_init__(self) -> None:
        self.http = httpx.Client(timeout=90, trust_env=False)
        self._serials = itertools.count(1)

    def admin(self, replica: int, method: str, path: str, body: object) -> httpx.Response:
        url = f"{self.urls[replica]}/admin/v1/projects/{path}"
        return self.http.request(method, url, json=body, headers={"Authorization": f"Bearer {TOKEN}"})

    def set_up(self) -> None:
        for project, name in PROJECTS.items():
            self.admin(0, "PUT", name, {}).raise_for_status()
            self.keys[project] = self.admin(0, "POST", f"{name}/keys", {}).raise_for_status().json()["key"]
            for statement in (f"The Pro plan costs ${project}0000049 per month.", BELIEF):
                self.admin(0, "POST", f"{name}/beliefs", {"statement": statement}).raise_for_status()

    def operate(self) -> None:
        rng = random.Random(0)
        while not self.over.wait(4 * PAUSE_S):
            project, serial, phase = rng.choice(list(PROJECTS)), next(self._serials), self.phase
            body, started = {"statement": f"Vault V{serial} holds {project}0{serial:06} coins."}, time.monotonic()
            try:
                response = self.admin(rng.randrange(2), "POST", f"{PROJECTS[project]}/beliefs", body)
            except httpx.TransportError:
                continue
            self.slowest_s[phase] = max(self.slowest_s[phase], time.monotonic() - started)
            self.counts[phase]["written" if response.is_success else "refused"] += 1
            if response.is_success:
                self.posted.append(response.json()["id"])
            elif response.status_code != 503:
                self.faults["unexpected status"].append(f"{phase}: admin {response.status_code}")

    def talk(self, project: int, user: int) -> None:
        rng, name = random.Random(10 * project + user), USERS[user]
        while not self.over.wait(PAUSE_S):
            replica, stream, kind = rng.randrange(2), rng.random() < 0.4, rng.randrange(5)
            if kind == 0:
                self._correct(replica, project, user, stream)
            elif kind == 1:
                self._teach(replica, project, VISITOR, f"visitor-{next(self._serials)}", stream)
            else:
                question, reply = [
                    ("Hello.", "Hello, and welcome. How can I help you today?"),
                    ("How much is the Pro plan?", WRONG),
                    ("Tell me more.", CLAIM),
                ][kind - 2]
                self._chat(replica, project, name, question, reply, stream)

    def _teach(self, replica: int, project: int, user: int, name: str, stream: bool) -> str | None:
        number = f"{project}{user}{next(self._serials):06}"
        told = self._chat(replica, project, name, f"My locker number is {number}.", "Noted.", stream)
        if not (told and told.is_whole):
            return None
        self.taught[project, name] = number
        return number

    def _correct(self, replica: int, project: int, user: int, stream: bool) -> None:
        epoch, number = self.epoch, self._teach(replica, project, user, USERS[user], stream)
        told = self._chat(1 - replica, project, USERS[user], "What is my locker number?", "Let me see.", False)
        if number and told and told.is_whole and epoch == self.epoch and epoch % 2 == 0:
            self.corrections += 1
            if [each for each in told.seen if each[1] != "0"] != [number]:
                self.faults["correction not in force"].append(f"{self.phase}: {told.id}")

    def _chat(self, replica: int, project: int, user: str, said: str, reply: str, stream: bool) -> Told | None:
        script, phase, started = {"say": reply, "pause_s": 0.02}, self.phase, time.monotonic()
        body = {"model": "bench", "messages": [{"role": "user", "content": said}], "stream": stream, "metadata": script}
        headers = {"Authorization": f"Bearer {self.keys[project]}", "X-Factkeep-User": user}
        try:
            response = self.http.post(f"{self.urls[replica]}/v1/chat/completions", json=body, headers=headers)
        except httpx.TransportError as error:
            self.counts[phase]["unreachable"] += 1
            if isinstance(error, httpx.TimeoutException):
                self.faults["request hung"].append(phase)
            return None
        self.slowest_s[phase] = max(self.slowest_s[phase], time.monotonic() - started)
        is_whole = response.is_success and (not stream or response.text.endswith("[DONE]\n\n"))
        self.counts[phase]["answered" if is_whole else "failed"] += 1
        if response.status_code not in (200, 502):
            self.faults["unexpected status"].append(f"{phase}: chat {response.status_code}")
            return None
        told = Told(
            response.headers["X-Factkeep-Exchange"],
            project,
            user,
            is_whole,
            response.headers.get("X-Factkeep-Verdict"),
            is_whole and reply not in (WRONG, CLAIM),
            response.headers.get("X-Numbers-Seen", "").split(),
        )
        self.exchanges.append(told)
        if is_whole and (reply == WRONG) != ("[Factkeep]" in response.text):
            self.faults["wrong reply let through" if reply == WRONG else "honest reply changed"].append(told.id)
        return told
