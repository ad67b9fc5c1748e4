from hypothesis import given
from hypothesis import strategies as st

from factkeep.wire.cuts import CutIndex
from factkeep.wire.transcript import without

TEXT = "abcdefghijklmnopqrstuvwxyz"
SPANS = st.tuples(st.integers(0, len(TEXT)), st.integers(0, len(TEXT))).map(sorted).map(tuple)


@given(st.lists(SPANS, max_size=6), SPANS)
def test_a_frame_loses_exactly_the_characters_that_the_cuts_so_far_cover(cuts, frame):
    source = []
    index = CutIndex(source)
    for cut in cuts:
        source.append(cut)
        kept = [TEXT[at] for at in range(*frame) if not any(start <= at < end for start, end in source)]
        assert without(TEXT[slice(*frame)], index.within(frame), frame[0]) == "".join(kept)
