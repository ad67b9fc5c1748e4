"""Routes that import a file of beliefs, and export them."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse

from factkeep import logs
from factkeep.admin.context import Acting
from factkeep.beliefs.belief import Status
from factkeep.beliefs.stated import Key
from factkeep.errors import BadRequest, FactkeepError
from factkeep.importing.entry import LARGEST_FILE
from factkeep.importing.export import ExportFormat
from factkeep.importing.isolation import Progress, read_apart
from factkeep.importing.report import Report
from factkeep.importing.request import ImportRequest
from factkeep.proxy.caller import Caller, HungUp
from factkeep.store.beliefs import exports
from factkeep.store.imports import imports
from factkeep.wire import codec

router = APIRouter(prefix="/beliefs", tags=["beliefs"])

_LINES = "application/x-ndjson"
_FILE = {"required": True, "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}
_PROGRESS_EVERY_S = 0.25


@router.post("/import", response_model=Report, openapi_extra={"requestBody": _FILE})
async def import_beliefs(admin: Acting, request: Request, asked: Annotated[ImportRequest, Query()]) -> Any:
    """The body is the file, or a zip of a folder. It is one change. `Accept: application/x-ndjson` adds progress."""
    content_type = request.headers.get("content-type", "")
    if content_type.startswith("multipart/"):
        raise BadRequest("Send the file itself as the body, not a form: curl --data-binary @FILE.")
    options = asked.options(content_type)
    # An unknown project is refused before the file is read.
    await admin.store.book(admin.project)
    try:
        data = await Caller(request.scope, request.receive, _nowhere).body(LARGEST_FILE)
    except HungUp:
        raise BadRequest("The file did not arrive whole.") from None

    async def run(progress: Progress) -> Report:
        upload = await read_apart(data, options, progress)
        if asked.dry_run:
            return await admin.read(imports.preview, upload, progress, asked.show)
        async with admin.changing() as change:
            done = await imports.apply(change, upload, progress, asked.show, asked.reason)
        pending = await admin.services.rivals.search_change(admin.project, change.revision, progress)
        async with admin.store.database.reading() as connection:
            return (await done.read_back(connection)).model_copy(update={"rivals_pending": pending})

    if _LINES in request.headers.get("accept", ""):
        return StreamingResponse(_with_progress(run), media_type=_LINES)
    return await run(lambda *_: None)


async def _nowhere(_: object) -> None:
    """The route's own response does the sending."""


async def _with_progress(run: Callable[[Progress], Coroutine[Any, Any, Report]]) -> AsyncIterator[bytes]:
    """Lines of progress, then the report or the error. A caller who hangs up before the commit undoes the import."""
    latest: dict[str, object] = {"stage": "reading", "done": 0, "total": 0}
    work = asyncio.create_task(run(lambda stage, done, total: latest.update(stage=stage, done=done, total=total)))
    try:
        while not (await asyncio.wait([work], timeout=_PROGRESS_EVERY_S))[0]:
            yield codec.dumps({"progress": latest}) + b"\n"
        last = {"report": work.result().model_dump()}
    except FactkeepError as error:
        last = error.body()
    except Exception as error:
        logs.failure("import_failed", error)
        last = FactkeepError("Factkeep failed while importing. Its log has the cause.").body()
    finally:
        work.cancel()
    yield codec.dumps(last) + b"\n"


@router.get("/export", response_class=Response)
async def export_beliefs(
    admin: Acting,
    format: ExportFormat = "jsonl",
    user: Annotated[Key | None, Query(description="Only this user's own beliefs.")] = None,
    status: Annotated[Status | Literal["all"] | None, Query(description="Unset: all that still stand.")] = None,
) -> Response:
    content = await admin.read(exports.exported, format, user=user or None, status=status)
    headers = {"Content-Disposition": f'attachment; filename="beliefs.{format}"', "X-Content-Type-Options": "nosniff"}
    return Response(content, headers=headers, media_type="text/csv" if format == "csv" else _LINES)
