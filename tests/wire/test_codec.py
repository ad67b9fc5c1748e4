import gzip
import json
import zlib

import pytest

from factkeep.errors import BadRequest, TooLarge
from factkeep.wire import codec


@pytest.mark.parametrize("raw", [b'{"seed":123456789012345678901234567890}', b'["\\ud83d"]', b'{"b":0.1,"a":null}'])
def test_json_is_written_again_as_it_was_read(raw):
    assert codec.dumps(codec.loads(raw)) == raw


@pytest.mark.parametrize(
    "raw", [b"NaN", b"[-Infinity]", b"1e999", b"\xff", b"", pytest.param(b"[" * 100_000, id="deep")]
)
def test_what_could_not_be_written_again_is_refused(raw):
    with pytest.raises(ValueError, match=r"."):
        codec.loads(raw)


def test_storable_text_keeps_its_length():
    assert codec.storable("é\ud83d\0x") == "é? x"


@pytest.mark.parametrize(
    ("encoding", "pack"),
    [("gzip", gzip.compress), ("deflate", zlib.compress), ("zstd", codec.zstd.compress), ("", bytes)],
)
def test_a_body_of_exactly_the_limit_is_decoded(encoding, pack):
    body = json.dumps(["x"] * 100).encode()
    assert codec.decompress(pack(body), encoding, len(body)) == body


@pytest.mark.parametrize(("encoding", "pack"), [("gzip", gzip.compress), ("zstd", codec.zstd.compress)])
def test_the_limit_applies_to_the_decoded_size(encoding, pack):
    with pytest.raises(TooLarge):
        codec.decompress(pack(b" " * 1001), encoding, 1000)


def test_every_frame_of_a_zstd_body_is_read():
    assert codec.decompress(codec.zstd.compress(b"[1,") + codec.zstd.compress(b"2]"), "zstd", 5) == b"[1,2]"


@pytest.mark.parametrize(
    ("body", "encoding", "cause"),
    [
        (b"plain", "gzip", "not valid"),
        (gzip.compress(b"{}", mtime=0)[:-4], "gzip", "cut short"),
        (b"", "br", "'br'"),
        (b"plain text", "zstd", "not valid"),
        (codec.zstd.compress(b"{}")[:-1], "zstd", "cut short"),
    ],
)
def test_a_body_that_cannot_be_decoded_is_refused_with_the_cause(body, encoding, cause):
    with pytest.raises(BadRequest, match=cause):
        codec.decompress(body, encoding, 1000)
