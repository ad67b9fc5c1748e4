"""Serves the console's files. They hold no data: the page asks the admin API for that, with the operator's token."""

import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from fastapi import APIRouter, Request, Response

from factkeep.errors import NotFound

router = APIRouter(prefix="/console", include_in_schema=False)

_FOLDER = Path(__file__).parent / "static"
# Not left to `mimetypes`, whose answer for scripts depends on the machine.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # With no policy allowed to make trusted markup, the browser refuses to parse any string as HTML.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


class _File(NamedTuple):
    content: bytes
    media_type: str
    etag: str


@cache
def _files() -> dict[str, _File]:
    """By name, so that no requested path ever reaches the file system."""
    contents = {path: path.read_bytes() for path in _FOLDER.rglob("*") if path.suffix in _TYPES}
    return {
        path.relative_to(_FOLDER).as_posix(): _File(
            content, _TYPES[path.suffix], f'"{hashlib.sha256(content).hexdigest()[:16]}"'
        )
        for path, content in contents.items()
    }


@router.api_route("", methods=["GET", "HEAD"])
async def page(request: Request) -> Response:
    return _send(request, "index.html")


@router.api_route("/{name:path}", methods=["GET", "HEAD"])
async def asset(request: Request, name: str) -> Response:
    # The page's addresses are relative, so that it also works under a reverse proxy's prefix.
    if name in ("", "index.html"):
        return Response(status_code=308, headers={"Location": "../console"})
    return _send(request, name)


def _send(request: Request, name: str) -> Response:
    if (file := _files().get(name)) is None:
        raise NotFound("The console has no such file. It is at /console.")
    headers = _HEADERS | {"ETag": file.etag}
    if request.headers.get("if-none-match") == file.etag:
        return Response(status_code=304, headers=headers)
    return Response(file.content, headers=headers, media_type=file.media_type)
