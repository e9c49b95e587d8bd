"""Answers that are files to save."""

from collections.abc import Callable, Iterator
from typing import IO, Any

from fastapi import Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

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


class _ClosingResponse(StreamingResponse):
    """Starlette leaves its source to the garbage collector if the client goes away. For a COPY
    that can deadlock, since the connection may be finalised before the cursor that locks it."""

    close: Callable[[], None] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            if self.close:
                await run_in_threadpool(self.close)


def attachment(
    name: str, content: str | bytes | Iterator[bytes], close: Callable[[], None] | None = None
) -> Response:
    """The name is ours, never a user's."""
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    media_type = MEDIA_TYPES[name.rpartition(".")[2]]
    if isinstance(content, str | bytes):
        return Response(content, headers=headers, media_type=media_type)
    response = _ClosingResponse(content, headers=headers, media_type=media_type)
    response.close = close
    return response


def chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        while chunk := file.read(1 << 16):
            yield chunk
