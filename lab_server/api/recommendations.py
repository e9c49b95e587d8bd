"""Which mode to use."""

from fastapi import APIRouter

router = APIRouter(tags=["recommendations"])
