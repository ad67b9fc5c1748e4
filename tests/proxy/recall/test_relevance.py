from factkeep.proxy.recall.relevance import fused


def test_meaning_decides_among_beliefs_that_tie_on_words_even_past_the_cut():
    assert fused({1: 5.0, 2: 5.0, 3: 5.0}, {1: 0.2, 2: 0.3, 3: 0.25, 4: 0.4}, limit=3)[0] == 4


def test_the_best_match_of_words_keeps_a_place_though_it_has_no_vector():
    assert fused({1: 9.0, 2: 1.0}, dict.fromkeys(range(10, 60), 0.9) | {2: 0.0}, limit=50).index(1) == 1


def test_words_alone_keep_their_order():
    assert fused({3: 2.0, 1: 1.0}, {}, limit=10) == [3, 1]
