"""Firmware images built elsewhere."""

from fastapi import APIRouter

router = APIRouter(tags=["images"])
