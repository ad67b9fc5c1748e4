"""What the operator and the app do with a reply."""

from tests.support.server import events


def decide(server, held, decision):
    return server.admin("POST", f"/approvals/{held.exchange['approvals'][0]}/{decision}")


def gathered(reply, stream, name):
    """One field of a chat reply's message, or the pieces of it in a stream."""
    bodies = events(reply.response.content)[:-1] if stream else [reply.body]
    parts = [choice.get("delta") or choice.get("message") or {} for body in bodies for choice in body["choices"]]
    return [each for part in parts for each in part.get(name, ())]
