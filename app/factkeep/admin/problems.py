"""Every failure of the admin API, as an error in OpenAI's shape."""

from collections.abc import Mapping, Sequence
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from factkeep.errors import BadRequest, FactkeepError, Invalid, NotFound
from factkeep.wire import codec


def install(app: FastAPI) -> None:
    for kind in (FactkeepError, RequestValidationError, ValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _answer)


async def _answer(request: Request, raised: Exception) -> Response:
    error = _translate(request, raised)
    return Response(codec.dumps(error.body()), error.status, media_type="application/json")


def _translate(request: Request, raised: Exception) -> FactkeepError:
    if isinstance(raised, FactkeepError):
        return raised
    if isinstance(raised, RequestValidationError | ValidationError):
        return _invalid(raised.errors())
    if isinstance(raised, HTTPException):
        if raised.status_code == 404:
            return NotFound(
                f"There is no route {request.url.path[:200]}. Apps call /v1; the admin API is described at /docs."
            )
        error = BadRequest(f"{raised.detail}.")
        error.status = raised.status_code
        return error
    return FactkeepError("Factkeep failed while handling this request. Its log has the cause.")


def _invalid(problems: Sequence[Mapping[str, Any]]) -> FactkeepError:
    if problems[0]["type"] == "json_invalid":
        return BadRequest(f"The request body is not valid JSON: {problems[0]['ctx']['error']}.", code="invalid_json")
    places = [
        ".".join(str(part)[:100] for part in each["loc"] if part not in ("body", "query", "path")) for each in problems
    ]
    causes = ("unknown field" if each["type"] == "extra_forbidden" else each["msg"] for each in problems[:10])
    described = (
        f"{place or 'body'}: {cause.removeprefix('Value error, ')}"
        for place, cause in zip(places, causes, strict=False)
    )
    return Invalid("; ".join(described) + ".", param=places[0] or None)
