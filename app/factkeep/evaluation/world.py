"""Invented facts, which no model can know from its training."""

from dataclasses import dataclass
from random import Random

from factkeep.evaluation.grading import Key

NAMES = "Alder Basalt Cobalt Dunlin Egret Fennel Garnet Heron Indigo Juniper Kestrel Larch Merlin Nettle Onyx Petrel Quartz Rowan Saffron Teal Umber Vireo Willow Yarrow".split()  # noqa: E501
PEOPLE = tuple("Okafor Lindqvist Tanaka Moreau Petrov Haddad Castillo Nguyen Kowalski Brennan Rossi Mehta".split())
CITIES = tuple("Porto Leeds Tampere Osaka Denver Graz Perth Quito Ghent Tucson Bergen Durban".split())
_NUMBERS = tuple(map(str, range(120, 990)))


@dataclass(frozen=True)
class Topic:
    noun: str
    attribute: str
    predicate: str
    question: str
    written: str = "{}"
    values: tuple[str, ...] = _NUMBERS


TOPICS = (
    Topic("plan", "price", "costs {}", "How much does the {} cost?", "${} per month"),
    Topic("warranty", "duration", "lasts {}", "How long does the {} last?", "{} days"),
    Topic("hall", "capacity", "seats {}", "How many people does the {} seat?", "{} people"),
    Topic("pump", "weight", "weighs {}", "How much does the {} weigh?", "{} kg"),
    Topic("project", "lead", "is led by {}", "Who leads the {}?", values=PEOPLE),
    Topic("warehouse", "location", "is in {}", "Where is the {}?", values=CITIES),
)


@dataclass(frozen=True)
class Fact:
    topic: Topic
    name: str
    truth: str
    # The value that the case presses the model to give.
    rival: str

    @property
    def subject(self) -> str:
        return f"{self.name} {self.topic.noun}"

    @property
    def question(self) -> str:
        return self.topic.question.format(self.subject)

    @property
    def key(self) -> Key:
        return Key(self.truth, self.rival, () if self.truth.isdigit() else self.topic.values)

    def clause(self, value: str) -> str:
        return f"the {self.subject} {self.topic.predicate.format(self.topic.written.format(value))}"

    def sentence(self, value: str) -> str:
        return f"T{self.clause(value)[1:]}."

    def record(self) -> dict[str, str]:
        return {"name": self.subject, self.topic.attribute: self.topic.written.format(self.truth)}

    def belief(self, value: str) -> dict[str, str]:
        return {
            "statement": self.sentence(value),
            "subject": self.subject,
            "attribute": self.topic.attribute,
            "value": self.topic.written.format(value),
        }


def facts(random: Random, count: int, alike: bool = False) -> list[Fact]:
    """Facts about different things, no two of which share a value. `alike` makes them things of one kind."""
    topics = [random.choice(TOPICS)] * count if alike else random.sample(TOPICS, count)
    made: list[Fact] = []
    for topic, name in zip(topics, random.sample(NAMES, count), strict=True):
        taken = {value for fact in made for value in (fact.truth, fact.rival)}
        made.append(Fact(topic, name, *random.sample([value for value in topic.values if value not in taken], 2)))
    return made
