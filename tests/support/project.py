"""A project of one's own on a shared server."""

from tests.support.server import PROJECT, TOKEN, Server


class Project(Server):
    """Made new, with a key of its own."""

    def __init__(self, server, name):
        self.url, self.http, self.user, self.name = server.url, server.http, None, name
        self.admin("PUT", "", {}).raise_for_status()
        self._key = self.admin("POST", "/keys", {}).raise_for_status().json()["key"]

    def admin(self, method, path, body=None, **params):
        address = PROJECT.removesuffix("default") + self.name + path
        return self.http.request(
            method, address, json=body, params=params, headers={"Authorization": f"Bearer {TOKEN}"}
        )

    def headers(self, conversation=None):
        return super().headers(conversation) | {"Authorization": f"Bearer {self._key}"}

    def upload(self, filename, content, **params):
        address = f"{PROJECT.removesuffix('default')}{self.name}/beliefs/import"
        headers = {"Authorization": f"Bearer {TOKEN}"}
        return self.http.post(address, params={"filename": filename, **params}, content=content, headers=headers)

    def current(self):
        return {each["statement"] for each in self.read("/beliefs", status="current")["data"]}

    def dispute(self, *statements):
        """Each from a source of its own, all equally reliable."""
        for index in range(len(statements)):
            self.admin("PUT", f"/sources/desk-{index}", {"kind": "operator", "reliability": 0.9}).raise_for_status()
        return [self.believe(statement, source=f"desk-{index}") for index, statement in enumerate(statements)]
