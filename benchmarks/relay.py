"""The yardstick: a FastAPI route that forwards bytes through httpx, on its fast aiohttp transport."""

import sys

import httpx
import uvicorn
from fastapi import FastAPI, Request, Response
from httpx_aiohttp import AiohttpTransport


def create_relay(upstream: str) -> FastAPI:
    app, url = FastAPI(), httpx.URL(f"{upstream}/chat/completions")
    transport = AiohttpTransport(limits=httpx.Limits(max_connections=None, keepalive_expiry=4))
    client = httpx.AsyncClient(transport=transport, timeout=60, trust_env=False)

    @app.post("/v1/chat/completions")
    async def relay(request: Request) -> Response:
        answer = await client.post(url, content=await request.body(), headers={"Content-Type": "application/json"})
        return Response(answer.content, answer.status_code, media_type="application/json")

    return app


if __name__ == "__main__":
    uvicorn.run(create_relay(sys.argv[2]), host="127.0.0.1", port=int(sys.argv[1]), log_level="warning")
