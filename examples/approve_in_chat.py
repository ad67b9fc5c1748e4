"""A chat agent that can correct what is on record about its user, but only with their agreement.

    pip install openai
    export FACTKEEP_AGENT_TOKEN=fkt_...    # from POST /agent-tokens {"user": "ann"}
    export OPENAI_API_KEY=...
    python examples/approve_in_chat.py --user ann

Then ask it to forget something. Nothing in this file decides whether the user agreed: Factkeep does.
"""

import argparse
import json
import os
import sys
from urllib.parse import quote

import httpx
from openai import OpenAI

INSTRUCTIONS = "You are a personal assistant. Use the tools when the user wants something on record changed."
MOST_STEPS = 8


def run_tool(factkeep: httpx.Client, name: str, arguments: dict) -> httpx.Response:
    if name == "list_beliefs":
        return factkeep.get("/beliefs", params=arguments)
    if name == "preview_belief_changes":
        return factkeep.post("/plans/preview", json=arguments)
    plan_id = quote(arguments.pop("plan_id"), safe="")
    return factkeep.post(f"/plans/{plan_id}/apply", json=arguments)


def answer(model: OpenAI, factkeep: httpx.Client, request: dict) -> None:
    """Lets the model call tools until it has something to ask or report."""
    messages = request["messages"]
    for _ in range(MOST_STEPS):
        reply = model.chat.completions.create(**request).choices[0].message
        messages.append(reply.model_dump(exclude_none=True))
        if reply.content:
            print(f"assistant: {reply.content}")
        if not reply.tool_calls:
            return
        for call in reply.tool_calls:
            result = run_tool(factkeep, call.function.name, json.loads(call.function.arguments))
            print(f"[{call.function.name}: {result.status_code}]")
            # A refusal goes back to the model too. It says what is missing.
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result.text})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--user", required=True, help="The user that the agent's token was issued for.")
    parser.add_argument("--url", default="http://127.0.0.1:8484", help="Where Factkeep listens.")
    parser.add_argument("--model", default="gpt-4.1-mini")
    given = parser.parse_args()
    token = os.environ.get("FACTKEEP_AGENT_TOKEN") or parser.error("set FACTKEEP_AGENT_TOKEN")

    model = OpenAI(base_url=f"{given.url}/v1")
    with httpx.Client(base_url=f"{given.url}/agent/v1", headers={"Authorization": f"Bearer {token}"}) as factkeep:
        tools = factkeep.get("/tools").raise_for_status().json()
        messages = [{"role": "system", "content": INSTRUCTIONS}]
        print("Type a message. Ctrl-D ends the chat.")
        for line in filter(None, map(str.strip, sys.stdin)):
            messages.append({"role": "user", "content": line})
            answer(model, factkeep, {"model": given.model, "user": given.user, "tools": tools, "messages": messages})


if __name__ == "__main__":
    main()
