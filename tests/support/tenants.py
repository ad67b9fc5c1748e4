"""Projects, keys and admin tokens on a running server."""

import uuid

from tests.support.pricing import ASKED
from tests.support.server import TOKEN


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def manage(server, method, path, body=None, token=TOKEN):
    return server.http.request(method, f"/admin/v1{path}", json=body, headers=bearer(token))


def make_token(server, **terms):
    return manage(server, "POST", "/tokens", terms).raise_for_status().json()


def ask(server, secret, headers=None, **fields):
    headers = (bearer(secret) if secret else {}) | (headers or {})
    return server.http.post("/v1/chat/completions", json={"model": "m", "messages": ASKED, **fields}, headers=headers)


def foreign_key():
    return f"sk-{uuid.uuid4().hex}"


class Project:
    def __init__(self, server, **upstream):
        self.server, self.name = server, f"p{uuid.uuid4().hex[:10]}"
        self.admin("PUT", "", upstream).raise_for_status()

    def admin(self, method, path, body=None, token=TOKEN):
        return manage(self.server, method, f"/projects/{self.name}{path}", body, token)

    def read(self, path):
        return self.admin("GET", path).raise_for_status().json()

    def key(self, **terms):
        made = self.admin("POST", "/keys", terms).raise_for_status().json()
        return made["id"], terms.get("existing") or made["key"]

    def believe(self, statement, **fields):
        self.admin("POST", "/beliefs", {"statement": statement, **fields}).raise_for_status()

    def exchange(self, reply):
        return self.read(f"/exchanges/{reply.headers['X-Factkeep-Exchange']}")
