"""Opens a file or a pipe as text, decompressed within limits, as often as a reader needs."""

from __future__ import annotations

import io
import logging
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, TextIO

from fortnight.schemas.errors import FortnightError
from fortnight.streams.sources.settings import ReaderSettings

_ALWAYS_ALLOWED_BYTES = 32 * 2**20
_HEAD_CHARACTERS = 2**20
_BLOCK_BYTES = 2**17
_BLOCKS_SEARCHED = 256  # For a byte beyond ASCII.
_ENCODINGS = (
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "big5", "euc-jp", "koi8-r"),
    *("mac-roman", *(f"cp{number}" for number in (*range(1250, 1258), 850, 874, 932, 949))),
)
# The words around bytes beyond ASCII. Dates, ids and English would drown a little Russian.
_PHRASE = re.compile(rb"[ @-~]{0,40}[\x80-\xff][ @-~\x80-\xff]*")
# How UTF-16 and UTF-32 begin: with a byte-order mark, or a letter beside a zero byte.
_WIDE = re.compile(rb"\xff\xfe|\xfe\xff|.?\0", re.DOTALL)
_ZSTD_WINDOW_LOG = 31  # Reddit's dumps are written with a 2 GiB window.

logger = logging.getLogger(__name__)


@contextmanager
def open_seekable(path: Path, settings: ReaderSettings) -> Iterator[IO[bytes]]:
    """A pipe is first copied to a nameless temporary file."""
    with (
        open(sys.stdin.fileno(), "rb", closefd=False) if str(path) == "-" else path.open("rb") as f
    ):
        if f.seekable() and f.tell() == 0:
            yield f
            return
        with TemporaryFile() as copy:
            while block := f.read(_BLOCK_BYTES):
                copy.write(block)
                check_size(copy.tell(), copy.tell(), path.name, settings)
            copy.seek(0)
            yield copy


def check_size(unpacked: int, packed: int, name: str, settings: ReaderSettings) -> None:
    if unpacked > settings.max_decompressed_bytes:
        raise FortnightError(
            f"{name} holds over {settings.max_decompressed_bytes:,} bytes; split it, or raise "
            "FORTNIGHT_MAX_DECOMPRESSED_BYTES."
        )
    if unpacked > max(_ALWAYS_ALLOWED_BYTES, packed * settings.max_compression_ratio):
        raise FortnightError(
            f"{name} expands over {settings.max_compression_ratio} times, which posts do not; "
            "if you trust it, raise FORTNIGHT_MAX_COMPRESSION_RATIO."
        )


class TextSource:
    """`start` and `head` are the first bytes and text. `cut_short` marks damaged compression."""

    def __init__(self, file: IO[bytes], name: str, settings: ReaderSettings) -> None:
        self.file, self.name, self.settings = file, name, settings
        self.cut_short = False
        self.start = self.open_bytes().read(_HEAD_CHARACTERS)

    @cached_property
    def head(self) -> str:
        return self.open().read(_HEAD_CHARACTERS)

    def open(self) -> TextIO:
        # Before the file is rewound, since finding the encoding reads it.
        encoding = self.settings.encoding or self._encoding
        return io.TextIOWrapper(self.open_bytes(), encoding, errors="replace")

    @cached_property
    def _encoding(self) -> str:
        """Unicode and Windows-1252 are expected. A guess at any other could change the words."""
        sample = self.start
        if not _WIDE.match(sample):
            blocks = islice(iter(partial(self.open_bytes().read, 2**20), b""), _BLOCKS_SEARCHED)
            sample = next((block for block in blocks if not block.isascii()), b"")
            if _is_mostly_utf8(sample):
                return "utf-8-sig"
            sample = b"\n".join(_PHRASE.findall(sample))
        import chardet

        found = chardet.detect(sample, include_encodings=_ENCODINGS, no_match_encoding=None)
        guess = (found["encoding"] or "ascii").lower()
        if guess.startswith("utf"):
            return guess
        if sample.decode(guess, errors="replace") != sample.decode("cp1252", errors="replace"):
            raise FortnightError(
                f"{self.name} does not look like UTF-8 or Windows-1252; save it as UTF-8, or name "
                "its encoding with --encoding"
                + (f" (perhaps {guess})." if found["encoding"] else ".")
            )
        logger.warning("Reading %s as Windows-1252; --encoding names another.", self.name)
        return "cp1252"

    def open_bytes(self) -> io.BufferedReader[Any]:
        self.file.seek(0)
        return io.BufferedReader(_Unpacked(self), _BLOCK_BYTES)


def _is_mostly_utf8(sample: bytes) -> bool:
    """So that one torn character costs its own row, and not the file."""
    text = sample.decode(errors="replace")
    return 2 * text.count("\ufffd") <= len(text) - len(text.encode("ascii", errors="ignore"))


class _Unpacked(io.RawIOBase):
    def __init__(self, source: TextSource) -> None:
        self._source = source
        self._stream, self._damage = _decompressing(source.file)
        self._size = 0
        self._ended = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any, /) -> int:
        source = self._source
        try:
            block = b"" if self._ended else self._stream.read1(min(len(buffer), _BLOCK_BYTES))
        except self._damage:
            block, self._ended, source.cut_short = b"", True, True
        self._size += len(block)
        if self._stream is not source.file:
            check_size(self._size, source.file.tell(), source.name, source.settings)
        buffer[: len(block)] = block
        return len(block)


def _decompressing(file: IO[bytes]) -> tuple[Any, tuple[type[Exception], ...]]:
    """The stream, and the errors that it raises on damaged data."""
    magic = file.read(10)
    file.seek(0)
    if magic.startswith(b"\x1f\x8b"):
        import gzip

        return gzip.GzipFile(fileobj=file, mode="rb"), (EOFError, gzip.BadGzipFile, zlib.error)
    if magic.startswith((b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")):
        from fortnight.streams.sources.files.zstandard import zstd

        options = {zstd.DecompressionParameter.window_log_max.value: _ZSTD_WINDOW_LOG}
        return zstd.ZstdFile(file, options=options), (EOFError, zstd.ZstdError)
    return file, ()
