"""Routes for marks."""

from fastapi import APIRouter

router = APIRouter(tags=["marks"])
