"""The yardstick: a FastAPI route that forwards bytes through an httpx client on Factkeep's transport."""

import sys

import httpx
import uvicorn
from fastapi import FastAPI, Request, Response

from factkeep.proxy.upstream import transport_for


def create_relay(upstream: str) -> FastAPI:
    app, url = FastAPI(), httpx.URL(f"{upstream}/chat/completions")
    client = httpx.AsyncClient(transport=transport_for(url), timeout=60, trust_env=False)

    @app.post("/v1/chat/completions")
    async def relay(request: Request) -> Response:
        answer = await client.post(url, content=await request.body(), headers={"Content-Type": "application/json"})
        return Response(answer.content, answer.status_code, media_type="application/json")

    return app


if __name__ == "__main__":
    uvicorn.run(create_relay(sys.argv[2]), host="127.0.0.1", port=int(sys.argv[1]), log_level="warning")
