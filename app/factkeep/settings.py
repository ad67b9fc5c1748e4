"""Process settings, from flags and FACTKEEP_* variables. What an operator changes at run time is in the policy."""

import ipaddress
import json
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

MEBIBYTE = 1024 * 1024
# Decoded by a validator, so that a mistake is reported under the variable's name.
Parameters = Annotated[dict[str, Any] | None, NoDecode]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FACTKEEP_", env_ignore_empty=True, hide_input_in_errors=True)

    upstream: str = Field(
        "https://api.openai.com/v1", description="Base URL of the upstream, as an OpenAI client takes it."
    )
    host: str = Field("127.0.0.1", description="Address to listen on.")
    port: int = Field(8484, ge=1, le=65535, description="Port to listen on.")
    data_dir: Path = Field(Path(".factkeep"), description="Folder for the SQLite database and the admin token.")
    workers: int = Field(1, ge=1, description="Worker processes. Each loads its own copy of the model.")
    user: str | None = Field(None, description="The user for requests that name none, for one person's own agent.")
    model: str = Field(
        "english",
        description="The checker's model: `english`, `multilingual`, `large`, a folder, or `none` for rules alone.",
    )
    open_access: bool = Field(False, description="Until a key is made, admit every caller, also beyond loopback.")

    admin_token: SecretStr | None = Field(None, description="Bearer token for `/admin`. Unset: made on first start.")
    upstream_api_key: SecretStr | None = Field(None, description="Sent upstream in place of the caller's key.")
    secret_key: SecretStr | None = Field(None, description="Encrypts projects' upstream keys in the database.")
    database_url: SecretStr | None = Field(None, description="PostgreSQL URL. Unset: SQLite in the data folder.")
    redis_url: SecretStr | None = Field(None, description="Tells replicas of changes. Unset: they ask the database.")
    model_threads: int = Field(2, ge=1, description="CPU threads for the checker, in each worker.")
    model_queue: int = Field(256, ge=1, description="Model calls that may wait. Beyond it a reply is `unchecked`.")
    embedding_model: str | None = Field(
        None,
        description="Search by meaning: `english`, `multilingual`, a local folder, or `none`. Unset: as `--model`.",
    )
    embedding_timeout_s: float = Field(
        0.2, gt=0, description="Longest wait for a question's embedding. Beyond it recall goes by words alone."
    )
    judge: str | None = Field(None, description="A model that reads replies as a judge, by default at the upstream.")
    judge_url: str | None = Field(
        None, description="Base URL of another endpoint for the judge. It turns the judge on."
    )
    judge_model: str = Field("gpt-4.1-mini", description="The model to ask for there, without `--judge`.")
    judge_api_key: SecretStr | None = Field(None, description="The judge's key. A caller's key is never sent there.")
    judge_timeout_s: float = Field(
        20, gt=0, description="Longest wait for the judge. Beyond it a reply is `unchecked`."
    )
    judge_pause_s: float = Field(
        30, gt=0, description="How long a judge that failed three times in a row is left alone."
    )
    judge_tokens: int = Field(6000, ge=500, description="Most tokens of reply and evidence in one call to the judge.")
    judge_parameters: Parameters = Field(
        None, description='JSON that is merged into each request to the judge, such as `{"temperature": 0}`.'
    )
    lookup_url: str | None = Field(None, description="Endpoint that is asked about things to verify.")
    lookup_api_key: SecretStr | None = Field(None, description="Sent to the lookup endpoint as a bearer token.")
    lookup_every_s: float = Field(10, gt=0, description="Seconds between two lookups, in each worker.")
    max_body_bytes: int = Field(64 * MEBIBYTE, ge=1, description="Largest chat request or reply, after decompression.")
    max_held_chars: int = Field(2_000_000, ge=1, description="Most text that a stream may hold back unsent.")
    memo_chars: int = Field(5_000_000, ge=1, description="Characters of parsed history that each worker caches.")
    max_spool_bytes: int = Field(
        1024 * MEBIBYTE, ge=MEBIBYTE, description="Most that waits in the data folder while the database is down."
    )
    upstream_timeout_s: float = Field(600, gt=0, description="Longest silence from the upstream.")
    shutdown_grace_s: int = Field(30, ge=1, description="How long open requests may go on after SIGTERM.")
    keep_alive_s: float = Field(5, gt=0, description="Seconds between keep-alives while a stream is silent or held.")
    extractor_url: str | None = Field(None, description="Base URL of a model that reads what learning leaves out.")
    extractor_model: str = Field("gpt-4.1-mini", description="The model to ask for at the extractor.")
    extractor_api_key: SecretStr | None = Field(
        None, description="The extractor's key. A caller's is never sent there."
    )
    extractor_parameters: Parameters = Field(
        None, description="JSON that is merged into each request to the extractor."
    )
    webhook_url: str | None = Field(None, description="Is told of held calls, decisions on them, and blocked replies.")
    webhook_secret: SecretStr | None = Field(None, description="Signs each message to the webhook. Required with it.")
    log_level: Literal["debug", "info", "warning", "error"] = Field("info", description="Least severe level logged.")

    @field_validator("judge_parameters", "extractor_parameters", mode="before")
    @classmethod
    def _is_json(cls, given: object) -> object:
        try:
            return json.loads(given) if isinstance(given, str) else given
        except ValueError:
            raise ValueError('must be a JSON object, such as {"temperature": 0}') from None

    @field_validator("upstream", "judge_url", "extractor_url", "lookup_url", "webhook_url")
    @classmethod
    def _is_base_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username or parts.port == 0:
            raise ValueError("must be an http(s) URL with no credentials in it, such as http://localhost:11434/v1")
        return url


def revealed(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
