"""The papers' experiments."""

from fastapi import APIRouter

router = APIRouter(tags=["studies"])
