"""Traces recorded elsewhere."""

from fastapi import APIRouter

router = APIRouter(tags=["traces"])
