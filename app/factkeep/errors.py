"""Every error that Factkeep reports to a caller or an operator."""

from typing import Any


class FactkeepError(Exception):
    status = 500
    kind = "server_error"
    code = "internal_error"
    headers: tuple[tuple[bytes, bytes], ...] = ()

    def __init__(self, message: str, *, param: str | None = None, code: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.param = param
        self.code = code or self.code

    def body(self) -> dict[str, Any]:
        """The error in OpenAI's shape."""
        return {"error": {"message": self.message, "type": self.kind, "param": self.param, "code": self.code}}


class BadRequest(FactkeepError):
    status, kind, code = 400, "invalid_request_error", "invalid_request"


class Unauthorized(BadRequest):
    status, code = 401, "invalid_api_key"


class Forbidden(BadRequest):
    status, code = 403, "forbidden"


class NotFound(BadRequest):
    status, code = 404, "not_found"


class Conflict(BadRequest):
    status, code = 409, "conflict"


class TooLarge(BadRequest):
    status, code = 413, "request_too_large"


class Invalid(BadRequest):
    status, code = 422, "invalid_value"


class NoWebSocket(BadRequest):
    # Codex falls back to HTTP at once on this status, and only after five retries on any other.
    status, code = 426, "unguarded_mode"


class RateLimited(BadRequest):
    status, kind, code = 429, "requests", "rate_limit_exceeded"


class ReplyBlocked(FactkeepError):
    status, kind, code = 422, "factkeep_blocked", "reply_blocked"


class UpstreamFailed(FactkeepError):
    status, kind, code = 502, "upstream_error", "upstream_failed"


class UpstreamTimedOut(UpstreamFailed):
    status, code = 504, "upstream_timeout"


class StoreUnavailable(FactkeepError):
    status, code = 503, "store_unavailable"


class ShuttingDown(FactkeepError):
    status, code = 503, "shutting_down"


class StartupError(FactkeepError):
    """Factkeep cannot start; the message names the way out."""


class CannotCheck(Exception):
    """A check that applies could not reach a decision. The reply is then `unchecked`, never `passed`."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause
