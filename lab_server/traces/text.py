"""A file's lines, in whatever encoding and with whatever line ends it was saved."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import BinaryIO

from lab_server.traces.options import TraceFileError

BLOCK_CHARACTERS = 1 << 17
MAX_LINE_CHARACTERS = 1 << 21

_NOT_TEXT = {
    b"PK\x03\x04": "a ZIP archive, as .ppk2, .xlsx and .otii3 files are",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\x1f\x8b": "compressed with gzip",
    b"TDSm": "a LabVIEW TDMS file",
    b"\x89HDF": "an HDF5 file",
}
_METER_REPLY = re.compile(r"\s*(?:[+-]\d\.\d+E[+-]\d\d,){4}")


def blocks(file: BinaryIO) -> Iterator[str]:
    """Whole lines, ended by LF. Only the file's last line may lack its end."""
    data = file.read(BLOCK_CHARACTERS)
    decoder = io.IncrementalNewlineDecoder(
        codecs.getincrementaldecoder(_encoding(data))("replace"), translate=True
    )
    rest, is_reply = "", None
    while data:
        # A logger that lost power leaves NULs, and files that were joined have marks inside.
        text = decoder.decode(data).replace("\0", "").replace("\ufeff", "")
        if is_reply is None:  # readings saved as a meter sends them, all on one line
            is_reply = bool(_METER_REPLY.match(text)) and text.strip().count("\n") == 0
        whole, end, rest = (rest + (text.replace(",", "\n") if is_reply else text)).rpartition("\n")
        if len(rest) > MAX_LINE_CHARACTERS:
            raise TraceFileError(f"a line is over {MAX_LINE_CHARACTERS} characters long")
        if end:
            yield whole + end
        data = file.read(BLOCK_CHARACTERS)
    if rest := rest + decoder.decode(b"", final=True):
        yield rest


def _encoding(head: bytes) -> str:
    for start, what in _NOT_TEXT.items():
        if head.startswith(start):
            raise TraceFileError(f"the file is {what}. Export or unpack it as CSV")
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32-le" if head[0] else "utf-32-be"
    if head.startswith(codecs.BOM_UTF16_LE) or re.match(rb"([^\0]\0){4}", head):
        return "utf-16-le"
    if head.startswith(codecs.BOM_UTF16_BE) or re.match(rb"(\0[^\0]){4}", head):
        return "utf-16-be"
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return "utf-8" if head.startswith(codecs.BOM_UTF8) else "latin-1"
    return "utf-8"
