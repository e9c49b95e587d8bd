"""Answers that are files to save."""

from collections.abc import Iterator
from typing import IO, Any

from fastapi import Response
from fastapi.responses import StreamingResponse

MEDIA_TYPES = {
    "csv": "text/csv",
    "tex": "text/x-tex",
    "txt": "text/plain",
    "pdf": "application/pdf",
    "svg": "image/svg+xml",
    "zip": "application/zip",
}


def file_route(suffix: str) -> dict[str, Any]:
    """A route's options, for the OpenAPI document."""
    return {"response_class": Response, "responses": {200: {"content": {MEDIA_TYPES[suffix]: {}}}}}


def attachment(name: str, content: str | bytes | Iterator[bytes]) -> Response:
    """The name is ours, never a user's."""
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    media_type = MEDIA_TYPES[name.rpartition(".")[2]]
    if isinstance(content, str | bytes):
        return Response(content, headers=headers, media_type=media_type)
    return StreamingResponse(content, headers=headers, media_type=media_type)


def chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        while chunk := file.read(1 << 16):
            yield chunk
