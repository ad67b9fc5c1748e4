"""Routes for disputes."""

from fastapi import APIRouter

router = APIRouter(tags=["disputes"])
