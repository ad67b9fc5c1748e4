"""Every failure of the admin API, as an error in OpenAI's shape."""

from collections.abc import Mapping, Sequence
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException

from factkeep.errors import BadRequest, FactkeepError, Invalid, NotFound
from factkeep.wire import codec


class Problem(BaseModel):
    message: str
    type: str
    param: str | None
    code: str


class Refusal(BaseModel):
    error: Problem


# Naming 4XX also keeps FastAPI from documenting its own shape of error, which this API never sends.
DOCUMENTED: dict[int | str, dict[str, Any]] = {"4XX": {"model": Refusal, "description": "Refused; nothing changed."}}


def install(app: FastAPI) -> None:
    for kind in (FactkeepError, RequestValidationError, ValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _answer)


async def _answer(request: Request, raised: Exception) -> Response:
    error = _translate(request, raised)
    headers = raised.headers if isinstance(raised, HTTPException) else None
    return Response(codec.dumps(error.body()), error.status, headers, media_type="application/json")


def _translate(request: Request, raised: Exception) -> FactkeepError:
    if isinstance(raised, FactkeepError):
        return raised
    if isinstance(raised, RequestValidationError | ValidationError):
        # FastAPI starts each place with "body", "query", "path" or "header".
        return _invalid(raised.errors(), skip=isinstance(raised, RequestValidationError))
    if isinstance(raised, HTTPException):
        if raised.status_code == 404:
            return NotFound(
                f"There is no route {request.url.path[:200]}. Apps call /v1; the admin API is described at /docs."
            )
        error = BadRequest(f"{raised.detail}.")
        error.status = raised.status_code
        return error
    return FactkeepError("Factkeep failed while handling this request. Its log has the cause.")


def _invalid(problems: Sequence[Mapping[str, Any]], skip: int) -> FactkeepError:
    if problems[0]["type"] == "json_invalid":
        return BadRequest("The request body is not valid JSON.", code="invalid_json")
    places = [".".join(str(part)[:100] for part in each["loc"][skip:]) for each in problems[:10]]
    causes = ("unknown field" if each["type"] == "extra_forbidden" else each["msg"] for each in problems[:10])
    described = (
        f"{place or 'body'}: {cause.removeprefix('Value error, ')}"
        for place, cause in zip(places, causes, strict=False)
    )
    return Invalid("; ".join(described) + ".", param=places[0] or None)
