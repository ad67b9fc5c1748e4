import contextlib
import threading

import numpy as np
import pytest

from factkeep.evidence.vectors import Vectors
from factkeep.inference import catalogue
from factkeep.inference.embedder import Embedder
from factkeep.inference.encoder import Encoder


def cosine(first, second):
    first, second = first.astype(float), second.astype(float)
    return first @ second / np.linalg.norm(first) / np.linalg.norm(second)


def test_a_vector_depends_on_meaning_and_hardly_on_its_batch():
    encoder = Encoder(*catalogue.fetch_embedding("english"))
    long, sofa, couch, tax = encoder.encode(["word " * 2000, "A soft sofa.", "A comfortable couch.", "Tax is due."])
    assert cosine(sofa, encoder.encode(["A soft sofa."])[0]) > 0.97
    assert cosine(sofa, couch) > 0.6 > 0.2 > max(cosine(sofa, tax), cosine(sofa, long))


def test_the_multilingual_model_finds_a_meaning_in_any_language():
    encoder = Encoder(*catalogue.fetch_embedding("multilingual"))
    translations = [
        "Con trai tôi bị dị ứng với đậu phộng.",
        "Mi hijo es alérgico a los cacahuetes.",
        "Mein Sohn ist allergisch gegen Erdnüsse.",
        "Mon fils est allergique aux arachides.",
        "O meu filho é alérgico a amendoim.",
        "我儿子对花生过敏。",
    ]
    allergy, tax, *others = encoder.encode(["My son is allergic to peanuts.", "Tax is due. " * 9, *translations])
    assert min(cosine(allergy, each) for each in others) > 0.7 > 0.3 > max(cosine(tax, each) for each in others)
    assert cosine(allergy, encoder.encode(["My son is allergic to peanuts."])[0]) > 0.999


class Stuck(Vectors):
    released = threading.Event()

    def nearest(self, *_):
        self.released.wait(60)
        return {101: 1.0}


class Broken(Vectors):
    def nearest(self, *_):
        raise MemoryError


@pytest.mark.parametrize(("vectors", "timeout_s"), [(Broken(()), 60), (Stuck(()), 0.01)], ids=["failed", "late"])
async def test_a_search_that_fails_or_is_late_finds_nothing(vectors, timeout_s):
    with contextlib.closing(Embedder("english", timeout_s)) as embedder:
        await embedder.loaded()
        assert await embedder.nearest("Any news?", [vectors], 5, []) == {}
        if isinstance(vectors, Stuck):
            vectors.released.set()
