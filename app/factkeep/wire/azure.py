"""Where Azure's two APIs and its deployments lie, given a base URL. Any other provider's base stays as it is."""

import re
from urllib.parse import quote

HOSTS = (".openai.azure.com", ".services.ai.azure.com", ".cognitiveservices.azure.com", ".openai.azure.us")
_BASE = re.compile(r"(?P<root>.*?)(?P<openai>/openai)?(?:/v1)?(?P<deployment>/deployments/[^/]+)?")
_VERSION = re.compile(r"/v\d")


def base_path(base: str, is_azure_host: bool, has_api_version: bool, api: str = "", deployment: str = "") -> str:
    """`base` is a base URL's path. An `api` ("/openai" or "/openai/v1") or a deployment that is named wins over it."""
    base = base.rstrip("/")
    found = _BASE.fullmatch(base)
    assert found is not None
    root = found["root"]
    if deployment:
        parent = base.removesuffix(found["deployment"]) if found["deployment"] else f"{root}/openai"
        return f"{parent}/deployments/{quote(deployment)}"
    # Others' base URLs end in /openai too, after a version of their own: Gemini's is /v1beta/openai.
    if (is_azure_host and not base) or (found["openai"] and not _VERSION.search(root)):
        if api == "/openai/v1" or (api and has_api_version):
            return root + api
        if is_azure_host and base in ("", "/openai"):
            return "/openai" if has_api_version else "/openai/v1"
    return base


def chat_base(path: str, has_api_version: bool, model: str, is_the_apps: bool) -> str:
    """Where `model` chats, given a `base_path`. The dated API has chat completions only under a deployment.

    A deployment in the app's own base URL is that of the app's model, so another model goes beside it.
    """
    lacks_deployment = has_api_version and path.endswith("/openai")
    is_named = lacks_deployment or (is_the_apps and "/openai/deployments/" in path)
    return base_path(path, False, has_api_version, deployment=model) if is_named else path
