"""Reads a study's table as people save it: any usual separator, a title, blank rows, any case."""

import io
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from csv import QUOTE_MINIMAL, QUOTE_NONE
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from zipfile import BadZipFile

import chardet
import pandas as pd

from fortnight.schemas.errors import FortnightError

SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".ndjson")
MAX_BYTES = 500_000_000
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_HEADER_WITHIN = 30
_MAX_KEYS = 200
# Empty cells past the header are common, and harmless.
_SPARE_COLUMNS = 8
# No writer that quotes its cells leaves text after the closing mark.
_OPENS_WITH_A_QUOTATION = re.compile(r'(?m)(?:^|\t)"[^"\t\n]+"[^"\t\r\n]')
# A table copied from a chat or a wiki comes in a Markdown code block.
_CODE_BLOCK = re.compile(r"\A(\s*)(`{3,}|~{3,})[\w ]*(\n.*\n)\2\s*\Z", re.DOTALL)
_TOO_MANY_CELLS = "more cells than the header has; quote text that holds the separator"


@dataclass(frozen=True)
class TableRow:
    """`line` counts rows as a spreadsheet does. `cells` holds the wanted columns that the file
    has, trimmed."""

    path: Path
    line: int
    cells: Mapping[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def error(self, problem: str) -> FortnightError:
        return FortnightError(f"{self.path.name}, line {self.line}: {problem}.")

    def is_blank(self, column: str) -> bool:
        return plain(self[column]) in ("", "na", "nan", "null", "none")

    def whole_number(self, column: str, allowed: Sequence[int]) -> int | None:
        """None for a blank cell."""
        if self.is_blank(column):
            return None
        digits = re.fullmatch(r"\+?(\d{1,9})([.,]0*)?", self[column])
        if not digits or int(digits[1]) not in allowed:
            listed = map(str, allowed) if len(allowed) < 10 else [f"{allowed[0]} to {allowed[-1]}"]
            raise self.error(f"{column} must be blank or one of {', '.join(listed)}")
        return int(digits[1])


def plain(name: str) -> str:
    """A header or label without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def data_files(data: Path) -> list[Path]:
    """The file itself, or a folder's tables in order of name."""
    if not data.is_dir():
        return [data]
    found = sorted(
        path
        for path in data.iterdir()
        if path.suffix.lower() in SUFFIXES and not path.name.startswith((".", "~$"))
    )
    if not found:
        raise FortnightError(f"{data} holds no {', '.join(SUFFIXES)} file.")
    return found


def read_rows(
    path: Path,
    required: Mapping[str, Sequence[str]],
    optional: Mapping[str, Sequence[str]] | None = None,
) -> list[TableRow]:
    """Both mappings go from a column's name to the other headers that it may have."""
    wanted = {**required, **(optional or {})}

    def absent(header: Sequence[str]) -> list[str]:
        places = _locate(header, wanted)
        return [name for name in required if name not in places] if places else list(wanted)[:2]

    missing = list(required) or list(wanted)[:2]
    try:
        for header, read in _candidates(path):
            if not absent(header):
                return list(_rows(path, read(), wanted))
            missing = min(missing, absent(header), key=len)
    except pd.errors.ParserError as error:
        cause = "a quotation mark is never closed" if "EOF" in str(error) else _TOO_MANY_CELLS
        raise FortnightError(f"{path.name}: {cause} ({str(error).strip()}).") from None
    except (OSError, BadZipFile) as error:
        raise FortnightError(f"Cannot read {path}: {error}.") from error
    names = "; ".join(" or ".join([name, *wanted[name][:1]]) for name in missing)
    raise FortnightError(f"{path.name} has no column headed {names}.")


def _candidates(path: Path) -> Iterator[tuple[Sequence[str], Callable[[], pd.DataFrame]]]:
    """Each row that may be the header, with a way to read the table that starts at it.

    A table holds text, and is indexed by the number of the row in the file.
    """
    if path.stat().st_size > MAX_BYTES:
        raise FortnightError(f"{path.name} is over {MAX_BYTES // 10**6} MB; use a sample of it.")
    if not (content := path.read_bytes()).strip():
        raise FortnightError(f"{path.name} is empty.")
    if path.suffix.lower() == ".xlsx":
        sheets = pd.read_excel(
            path, sheet_name=None, header=None, dtype=str, na_filter=False, engine="openpyxl"
        )
        for sheet in sheets.values():
            sheet.index += 1
            for above in range(min(len(sheet), _HEADER_WITHIN)):
                yield sheet.iloc[above].tolist(), partial(sheet.tail, len(sheet) - above)
        return
    found = chardet.detect(content, max_bytes=len(content), include_encodings=_ENCODINGS)
    text = content.decode(found["encoding"] or "utf-8", errors="replace")
    text = _CODE_BLOCK.sub(r"\1\3", io.StringIO(text, newline=None).read())
    if text.lstrip().startswith("{"):
        table = _json_lines(path, text)
        yield table.iloc[0].tolist(), table.copy
        return
    for above, line in enumerate(text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN]):
        for separator in ",\t;|":
            header = line.split(separator)
            yield header, partial(_separated, text, separator, above, len(header))


def _separated(text: str, separator: str, above: int, width: int) -> pd.DataFrame:
    as_typed = separator == "\t" and _OPENS_WITH_A_QUOTATION.search(text)
    table = pd.read_csv(
        io.StringIO(text.split("\n", above)[-1]),
        sep=separator,
        names=range(width + _SPARE_COLUMNS),
        dtype=str,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        quoting=QUOTE_NONE if as_typed else QUOTE_MINIMAL,
    )
    table.index += above + 1
    if (overflow := table.iloc[:, width:].map(str.strip).ne("").any(axis=1)).any():
        raise pd.errors.ParserError(f"line {overflow.idxmax()}")
    return table


def _json_lines(path: Path, text: str) -> pd.DataFrame:
    """Not `read_json`, which names no line in an error and turns ids into floats."""
    records = {}
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                records[number] = {k: str(v) for k, v in json.loads(line).items() if v is not None}
            except (ValueError, AttributeError, RecursionError):
                raise TableRow(path, number, {}).error("not a JSON object") from None
    keys = Counter(key for record in records.values() for key in record)
    header = {key: key for key, _ in keys.most_common(_MAX_KEYS)}
    table = pd.DataFrame([header, *records.values()], [0, *records], list(header))
    return table.fillna("")


def _tidy(cell: str) -> str:
    return unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip()


def _locate(header: Sequence[str], wanted: Mapping[str, Sequence[str]]) -> dict[str, int]:
    headers = [plain(title) for title in header]
    places: dict[str, int] = {}
    for name, others in wanted.items():
        for title in map(plain, (name, *others)):
            if title in headers:
                places.setdefault(name, headers.index(title))
    return places


def _rows(
    path: Path, table: pd.DataFrame, wanted: Mapping[str, Sequence[str]]
) -> Iterator[TableRow]:
    header, body = table.iloc[0], table.iloc[1:]
    places, titles = _locate(header, wanted), [plain(title) for title in header]
    for name, place in places.items():
        if titles.count(titles[place]) > 1:
            raise FortnightError(f"{path.name} has two columns for {name}; remove one.")
    body = body[body.map(str.strip).ne("").any(axis=1) & body.ne(header).any(axis=1)]
    for line, *cells in body.iloc[:, list(places.values())].map(_tidy).itertuples(name=None):
        yield TableRow(path, line, dict(zip(places, cells, strict=True)))
