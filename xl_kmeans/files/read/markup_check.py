"""Telling a web page or an XML Spreadsheet from delimited text. Web sites give both the suffix .xls."""

import csv
import io
import itertools
import re

from xl_kmeans.core.base.messages import KMeansError
from xl_kmeans.files.read.delimiters import find_delimiter

_SAMPLE = 100_000  # characters, which is under the csv module's limit for a field
_PAGE_TAG = re.compile(r"<(?:!doctype html|html|table)\b", re.IGNORECASE)
_ELEMENT_TEXT = re.compile(r">[^<>\r\n]*</")
_TAG_EDGE = re.compile(r"<[a-z/!]|[\w\"'/]>", re.IGNORECASE)


def refuse_markup(text: str, name: str) -> None:
    start = text[:_SAMPLE].lstrip()
    if (
        start.startswith("<")
        and "urn:schemas-microsoft-com:office:spreadsheet" in start
        and "<html" not in start
    ):
        raise KMeansError("{name} is an XML Spreadsheet; open it in Excel and save it as .xlsx", name=name)
    if start.lower().startswith("mime-version:") or (
        _PAGE_TAG.search(start) and not _has_plain_column(start)
    ):
        raise KMeansError("{name} is a web page; open it in Excel and save it as .xlsx", name=name)


def _has_plain_column(text: str) -> bool:
    """Markup in a table's cells leaves other columns free of it. A page's tags run through them all."""
    text = _ELEMENT_TEXT.sub("></", text)  # the commas of <td>1,234,567</td> part no fields
    lines = csv.reader(io.StringIO(text, newline=""), delimiter=find_delimiter(text))
    rows = [row for row in lines if any(row)][1:]  # any heading may be marked up
    columns = ([it for it in cells if it.strip()] for cells in itertools.zip_longest(*rows, fillvalue=""))
    return any(2 * len(cells) > len(rows) and not any(map(_TAG_EDGE.search, cells)) for cells in columns)
