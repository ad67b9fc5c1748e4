import pytest
from hypothesis import given
from hypothesis import strategies as st

from factkeep.wire import sse


def read(*pieces):
    reader = sse.FrameReader()
    return [frame for piece in pieces for frame in reader.feed(piece)] + reader.close()


@pytest.mark.parametrize(
    ("raw", "data"),
    [
        (b"data: a\n\n", b"a"),
        (b"data:a\n\n", b"a"),
        (b"data: a\r\n\r\n", b"a"),
        (b": note\ndata: a\n\n", b"a"),
        (b"data: a\ndata: b\n\n", b"a\nb"),
        (b"\xef\xbb\xbfdata: a\n\n", b"a"),
        ("data: a\u2028b\u2029c\x85d\n\n".encode(), "a\u2028b\u2029c\x85d".encode()),
        pytest.param(b"data: " + b"x" * 300_000 + b"\n\n", b"x" * 300_000, id="long line"),
    ],
)
def test_every_legal_spelling_of_a_frame_is_read_and_kept(raw, data):
    assert [(frame.raw, frame.data) for frame in read(raw)] == [(raw, data)]


def test_a_last_frame_needs_no_blank_line():
    assert [frame.data for frame in read(b"data: a\n\ndata: b")] == [b"a", b"b"]


@given(st.lists(st.sampled_from([b"data: ", "é€😀".encode(), b":", b"\n", b"\r", b"\r\n", b"\n\n"])).map(b"".join))
def test_frames_are_the_same_when_bytes_arrive_one_at_a_time(raw):
    assert read(*(raw[at : at + 1] for at in range(len(raw)))) == read(raw)


def test_our_own_frames_escape_what_some_clients_take_for_line_ends():
    assert sse.frame("a\u2028\u2029\x85") == b'data: "a\\u2028\\u2029\\u0085"\n\n'
