"""Routes for erasure."""

from fastapi import APIRouter

router = APIRouter(tags=["erasure"])
