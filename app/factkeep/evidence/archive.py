"""The terms of many beliefs, in a Tantivy index that lives in memory."""

import heapq
from collections.abc import Iterable

from tantivy import Document, Index, Occur, Query, SchemaBuilder

from factkeep.beliefs.belief import Belief

_SCHEMA = (
    SchemaBuilder()
    # Terms arrive stemmed, so that they mean here what they mean to the checks.
    .add_text_field("terms", tokenizer_name="whitespace", index_option="basic")
    .add_integer_field("number", indexed=True, fast=True)
    .add_boolean_field("internal", indexed=True)
    .build()
)
_INTERNAL = Query.term_query(_SCHEMA, "internal", True, "basic")
# The least that Tantivy takes.
_WRITER_BYTES = 15_000_000
_MOST_QUERY_TERMS = 128


class Archive:
    """A snapshot, which later editions leave as it is."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self._searcher = index.searcher()

    def count(self, key: str) -> int:
        """How many beliefs have the term. Those removed count until their segment is merged."""
        return self._searcher.doc_freq("terms", key)

    def best(self, worth: dict[str, float], limit: int, public: bool) -> list[tuple[float, int]]:
        """The numbers of the beliefs whose terms are worth the most in sum."""
        clauses = [
            (Occur.Should, Query.const_score_query(Query.term_query(_SCHEMA, "terms", key, "basic"), worth[key]))
            for key in heapq.nlargest(_MOST_QUERY_TERMS, worth, key=worth.__getitem__)
        ]
        if not clauses or not limit:
            return []
        query = Query.boolean_query([*clauses, (Occur.MustNot, _INTERNAL)] if public else clauses)
        hits = self._searcher.search(query, limit, count=False).hits
        numbers = self._searcher.fast_field_values("number", [address for _, address in hits])
        return [(score, int(number or 0)) for (score, _), number in zip(hits, numbers, strict=True)]


class Edition:
    """The next archive, while it is being written. One archive has one edition at a time."""

    def __init__(self, previous: Archive | None) -> None:
        self._index = previous.index if previous else Index(_SCHEMA)
        self._index.config_reader(reload_policy="manual")
        self._writer = self._index.writer(_WRITER_BYTES, num_threads=1)

    def remove(self, number: int) -> None:
        self._writer.delete_documents_by_term("number", number)

    def add(self, belief: Belief, keys: Iterable[str]) -> None:
        document = Document()
        document.add_text("terms", " ".join(keys))
        document.add_integer("number", belief.number)
        document.add_boolean("internal", belief.internal)
        self._writer.add_document(document)

    def finish(self) -> Archive:
        """Waits for Tantivy's threads, and ends them."""
        self._writer.commit()
        self._writer.wait_merging_threads()
        self._index.reload()
        return Archive(self._index)
