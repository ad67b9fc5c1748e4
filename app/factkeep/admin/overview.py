"""Routes for overview."""

from fastapi import APIRouter

router = APIRouter(tags=["overview"])
