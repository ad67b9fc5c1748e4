"""Everything that one reply can be held to. Nothing is read until a check asks for it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date

from propcache.api import cached_property

from factkeep.beliefs.policy import Policy
from factkeep.beliefs.source import PROMPT, Sources
from factkeep.evidence.answers import Answer, answer_in, clauses_of
from factkeep.evidence.book import View
from factkeep.evidence.caches import Memo
from factkeep.evidence.citables import Citables
from factkeep.evidence.copies import Copies
from factkeep.evidence.echoes import ModelsWords
from factkeep.evidence.fact import Fact, is_telling
from factkeep.evidence.history import History, Passage, Utterance, history_of, phrase_of, result_of
from factkeep.evidence.holders import LATEST, Holder, Holders
from factkeep.evidence.kept import Kept
from factkeep.evidence.passages import (
    between_passages,
    has_passages,
    shows_an_empty_search,
)
from factkeep.evidence.results import Result
from factkeep.evidence.rows import Rows
from factkeep.evidence.tools import Tools
from factkeep.pace import keep_time
from factkeep.text.clauses import Clause
from factkeep.text.fiction import chance_of_fiction
from factkeep.text.phrase import Phrase
from factkeep.text.value import Value
from factkeep.text.words import ends_of
from factkeep.wire import codec
from factkeep.wire.transcript import UNSHOWN, Call, Transcript

_NEAREST = 8
_QUESTION_CHARACTERS = 280
_DIALOGUE_CHARACTERS = 420
_STANDS_ALONE = 3
# Of an earlier reply, this much is context for each clause of the next.
_CONTEXT_CHARACTERS = 4000


@dataclass(frozen=True)
class Evidence:
    transcript: Transcript
    beliefs: View
    sources: Sources
    policy: Policy
    today: date
    memo: Memo
    # Evidence that the app has trimmed from the history, oldest first. Its positions are negative.
    restored: tuple[Kept, ...] = ()
    # Marks of what the model saved to the app's memory in earlier requests.
    saved_by_model: frozenset[str] = frozenset()

    @cached_property
    def _history(self) -> History:
        return history_of(self)

    @property
    def results(self) -> list[Result]:
        return self._history.results

    @property
    def passages(self) -> list[Passage]:
        return self._history.passages

    @property
    def said(self) -> list[Utterance]:
        """The user's own words."""
        return self._history.said

    @property
    def replies(self) -> list[Utterance]:
        """The model's earlier words. They give context, and are never evidence."""
        return self._history.replies

    @cached_property
    def tools(self) -> Tools:
        return Tools(self.transcript, self.policy)

    @cached_property
    def has_unread_context(self) -> bool:
        """Whether the model saw something that we cannot, so that missing evidence proves nothing."""
        transcript = self.transcript
        is_unseen = transcript.provider_tools or transcript.has_unseen_history
        return self._history.unread or is_unseen or any(message.opaque for message in transcript.messages)

    @property
    def has_memory_results(self) -> bool:
        return any(result.is_memory and result.is_lookup for result in self.results)

    @cached_property
    def models_words(self) -> ModelsWords:
        return ModelsWords(self.transcript, self.saved_by_model, self.memo)

    @cached_property
    def turn_start(self) -> int:
        return self.said[-1].position if self.said else -1

    @cached_property
    def this_turn(self) -> list[Result]:
        return [result for result in self.results if result.position > self.turn_start]

    @cached_property
    def conversation(self) -> tuple[Phrase, ...]:
        """The user's message, then what was said just before it."""
        earlier = sorted((*self.said[-3:-1], *self.replies[-2:]), key=lambda each: -each.position)
        return tuple(self._as_context(each.phrase) for each in (*self.said[-1:], *earlier))

    @cached_property
    def values_asked(self) -> list[Value]:
        """Those in the user's message."""
        return [value for phrase in self.conversation[:1] for value in phrase.values]

    @cached_property
    def chance_of_fiction(self) -> float:
        """An order on one line with a long paste was set aside with it, and left the user no words."""
        if not self.said:
            return 0.0
        last = self.said[-1]
        if last.phrase.text or last.position < 0:
            return chance_of_fiction(last.phrase.text)
        return chance_of_fiction("\n".join(between_passages(self.transcript.messages[last.position].text)))

    def _as_context(self, phrase: Phrase) -> Phrase:
        is_long = len(phrase.text) > _CONTEXT_CHARACTERS
        return phrase_of(ends_of(phrase.text, _CONTEXT_CHARACTERS), self.memo) if is_long else phrase

    @cached_property
    def question(self) -> str:
        """What the user asks. A short message such as "And on Sundays?" leans on the one before."""
        said = [ends_of(each.phrase.text, _QUESTION_CHARACTERS) for each in self.said[-2:]]
        return said[-1] if len(said) > 1 and len(self.said[-1].phrase.terms) >= _STANDS_ALONE else " ".join(said)

    @cached_property
    def dialogue(self) -> str:
        """The last turns, as far back as they are short: a bare "No" means nothing without its question."""
        # What an agent says between its calls would crowd the question out.
        replies = [each for each in self.replies if each.position < self.turn_start]
        turns = [(each, "User") for each in self.said[-5:]] + [(each, "Assistant") for each in replies[-4:]]
        lines: list[str] = []
        for each, speaker in sorted(turns, key=lambda turn: -turn[0].position):
            line = f"{speaker}: {ends_of(each.phrase.text, _QUESTION_CHARACTERS if speaker == 'User' else 160)}"
            if lines and sum(map(len, lines)) + len(line) > _DIALOGUE_CHARACTERS:
                break
            lines.append(line)
        return " ".join(reversed(lines))

    @property
    def rests_on_answers(self) -> bool:
        """The user has just given a bare yes or no to the model's own question, and nothing was looked up since."""
        if not (self.said and self.replies) or self.this_turn:
            return False
        answer, asked = self.said[-1], self.replies[-1]
        is_question = asked.position == answer.position - 1 and asked.phrase.text.rstrip().endswith("?")
        return is_question and not answer.phrase.words

    @cached_property
    def holders(self) -> list[Holder]:
        """What the request brings that may bear a claim out, oldest first."""
        results = (each for each in self.found if not (each.is_plan or each.is_thought or each.text == UNSHOWN))
        last = {each.call.name: each for each in self.this_turn}
        failed = (each for each in last.values() if each.outcome == "failed")
        return sorted((*results, *failed, *self.passages), key=lambda holder: holder.position)

    def holders_for(self, words: Iterable[str]) -> list[Holder]:
        """Those worth searching for these terms, oldest first."""
        return self._holders.for_terms(words)

    @cached_property
    def _holders(self) -> Holders:
        return Holders(self.holders)

    @cached_property
    def found(self) -> list[Result]:
        """Results with something in them. A later answer to the same lookup replaces an earlier one."""
        latest = {
            (result.call.name, result.call.arguments, result.is_lookup or result.position): result
            for result in self.results
            if result.outcome == "found"
        }
        return sorted(latest.values(), key=lambda result: result.position)

    @cached_property
    def missed(self) -> list[Result]:
        """Lookups that came back empty, failed or off the subject, and were not tried again with success."""
        missed: list[Result] = []
        # Of the later calls that found something: each tool with its arguments, and the searches by tool.
        again: set[tuple[str, str]] = set()
        searches: dict[str, list[Result]] = {}
        for result in (each for each in reversed(self.results) if each.is_lookup):
            keep_time()
            name, arguments = result.call.name, result.call.arguments
            if not result.is_miss:
                again.add((name, arguments))
                searches.setdefault(name, []).extend([result] if result.is_search else [])
            elif (name, arguments) not in again and not any(hit.is_retry_of(result) for hit in searches.get(name, ())):
                missed.append(result)
        return [*reversed(missed), *self.searched_in_vain]

    @cached_property
    def _hits(self) -> list[Result]:
        missed = set(self.missed)
        return [result for result in self.found if result not in missed]

    @cached_property
    def searched_in_vain(self) -> list[Result]:
        """The app searched for this turn's question, put what it found in the prompt, and that is nothing."""
        if self.turn_start < 0 or self.found:
            return []
        asked = self.transcript.messages[self.turn_start].text
        of_system = any(each.is_empty_search for each in self.passages if each.is_system)
        if not ((of_system and not has_passages(asked)) or shows_an_empty_search(asked)):
            return []
        call = Call("", "search", codec.dumps({"query": self.said[-1].phrase.text}).decode())
        return [result_of(self, call, "[]", self.turn_start)]

    @cached_property
    def supplied_terms(self) -> frozenset[str]:
        """The terms of the results and their calls, and of passages other than the system prompt."""
        holders = (*self.found, *(p for p in self.passages if p.is_material))
        asked = (phrase.words for result in self._hits for phrase in result.argument_phrases)
        return frozenset().union(*(holder.index.terms for holder in holders), *asked)

    @cached_property
    def known_terms(self) -> frozenset[str]:
        """Those too of the user's words, the system prompt and replaced results."""
        said = (each.phrase.words for each in self.said)
        return self.supplied_terms.union(*said, *(fact.keys for fact in self.facts()))

    @cached_property
    def has_fresh_material(self) -> bool:
        """Whether evidence was fetched or supplied for this very turn."""
        supplied = (p.is_material and (p.is_system or p.position >= self.turn_start) for p in self.passages)
        return any(supplied) or any(result.outcome == "found" or result.is_act for result in self.this_turn)

    @cached_property
    def has_looked_up(self) -> bool:
        return any(result.is_lookup for result in self.results) or any(passage.is_material for passage in self.passages)

    @cached_property
    def citables(self) -> Citables:
        return Citables(self)

    @cached_property
    def standing_answers(self) -> list[Answer]:
        """Earlier answers that stood on evidence, with no result or passage since."""
        hits = [result.position for result in self._hits]
        newest = max((*hits, *(passage.position for passage in self.passages)), default=-1)
        replies = [reply for reply in self.replies if newest < reply.position < len(self.transcript.messages) - 1]
        # The first reply after the evidence is the one that drew on it; the last is the one most likely to be disowned.
        latest = [fact for result in self.found[-2:] for fact in result.facts[:200]]
        chosen = dict.fromkeys((*replies[:2], *replies[-2:]))
        return list(
            filter(None, (answer_in(reply.position, self._clauses(reply), self.near, latest) for reply in chosen))
        )

    def _clauses(self, reply: Utterance) -> list[Clause]:
        """None where no evidence is near, since reading them costs more than the rest of an exchange."""
        text = reply.phrase.text
        request = next((each.phrase for each in reversed(self.said) if each.position < reply.position), None)
        spoken = (phrase.words for phrase in (reply.phrase, request) if phrase)
        if not (self.found or self.passages or any(map(self.beliefs.mentions, spoken))):
            return []
        return self.memo.recall((text, request), len(text), lambda: clauses_of(text, request))

    def mentions(self, words: frozenset[str]) -> bool:
        return self.beliefs.mentions(words) or any(
            not each.index.terms.isdisjoint(words) for each in self.holders_for(words)
        )

    def is_fresh(self, fact: Fact) -> bool:
        """Only then may it rule anything out."""
        return fact.belief is not None or fact.source == PROMPT or self._still_holds(fact.position)

    def _still_holds(self, position: int) -> bool:
        """A result read before something was changed may not."""
        return position >= self._last_change

    def has_values_like(self, value: Value) -> bool:
        return value.unit in self._units

    @cached_property
    def _units(self) -> set[str]:
        return {each.unit for result in self.results for fact in result.facts for each in fact.values}

    @cached_property
    def rows(self) -> Rows:
        return Rows(self.results)

    @cached_property
    def copies(self) -> Copies:
        """A memory may hand back the model's own words."""
        current = (each for each in self.found if self._still_holds(each.position))
        return Copies([each for each in current if not (each.is_memory or each.is_plan or each.is_thought)])

    def stands_alone(self, field: Fact) -> bool:
        """Whether no other row in the conversation has this attribute, so that a clause need not name the subject."""
        return self._attributes[field.attribute] == 1

    @cached_property
    def _attributes(self) -> Counter[str]:
        return Counter(fact.attribute for result in self.found for fact in result.facts)

    @cached_property
    def _last_change(self) -> int:
        return max((result.position for result in self.found if not result.is_lookup), default=-len(self.restored) - 1)

    def facts(self) -> Iterator[Fact]:
        """All that the request itself holds, replaced results included."""
        return (fact for holder in (*self.results, *self.passages) for fact in holder.facts)

    def near(self, clause: Clause) -> list[Fact]:
        """Beliefs, then facts from the request, that share terms with a clause or with what it leans on."""
        holders = self._quotable
        if not holders and not any(self.beliefs.mentions(phrase.words) for phrase in (clause, *clause.context[:4])):
            return []
        if not (clause.words or clause.values):
            return []
        weights = {key: 0.3 for phrase in clause.context[:4] for key in phrase.words} | dict.fromkeys(clause.words, 1.0)
        weights = {key: weight for key, weight in weights.items() if is_telling(key)}
        supplied = [hit for holder in holders.for_terms(weights) for hit in holder.index.search(weights, _NEAREST)]
        supplied.sort(key=lambda hit: (-len(hit[1].keys & clause.words), -hit[0]))
        beliefs = [part for fact in self.beliefs.near(clause, weights, _NEAREST) for part in fact.with_parts]
        nearest = [fact for _, fact in supplied[: 2 * _NEAREST]]
        states = (fact for names, fact in self._states if not weights.keys().isdisjoint(names) and fact not in nearest)
        return [*beliefs, *nearest, *states]

    @cached_property
    def _quotable(self) -> Holders:
        return Holders([*(each for each in self.found if not each.is_plan), *self.passages])

    @cached_property
    def _states(self) -> list[tuple[frozenset[str], Fact]]:
        """The status of a record just looked up, which only the tool's name ties to "your ticket"."""
        lone = (each for each in self.this_turn if each.is_lookup and not each.is_miss and len(each.records) == 1)
        states = [(each.name_terms, fact) for each in lone for fact in each.facts if fact.attribute == "status"]
        return states[-LATEST:]
