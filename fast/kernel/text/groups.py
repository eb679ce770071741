"""Whole rows in groups of about equal size."""

from collections.abc import Iterable
from itertools import chain
from typing import final

from mypy_extensions import i64


@final
class Grouper:
    """A row's size is its `len`. One that is larger than `longest` is set apart."""

    def __init__(self, rows: Iterable[object], longest: i64, takes_subclasses: bool) -> None:
        # A list is measured where it is, in a loop so short that its waits for memory overlap.
        # Other rows join `listed` one at a time.
        self.listed: list[object] = rows if type(rows) is list else []
        self.at: i64 = 0
        # Each `for` calls iter() again, and some iterators then start over. A chain does not.
        self.source = None if type(rows) is list else chain(rows)
        self.longest = longest
        self.takes_subclasses = takes_subclasses
        self.nulls: list[int] = []  # where the last group has None
        self.apart: object = None  # the row that ended the last group: long, or of another type
        self.has_text = False  # whether the last group has any
        self.exhausted = False

    def take(self, size: i64, most_rows: i64) -> tuple[list[object], int, int]:
        """The next rows that are each a str, bytes or None, until they reach either limit.

        They come as a list, and where they start and end in it.
        """
        self.nulls, self.apart = [], None
        if self.source is not None:
            self.listed, self.at = [], 0
        listed, start, end = self.listed, self.at, self.at
        room = size
        while room > 0 and end - start < most_rows and (end < len(listed) or self._read_row()):
            row = listed[end]
            length: i64 = -1
            if isinstance(row, str) and (self.takes_subclasses or type(row) is str):
                length = len(row)  # compiled inline, which it would not be for either of two types
            elif isinstance(row, bytes) and (self.takes_subclasses or type(row) is bytes):
                length = len(row)
            elif row is None:
                length = 0
                self.nulls.append(end - start)
            if not 0 <= length <= self.longest:
                self.apart = row
                break
            room -= length
            end += 1
        self.at, self.has_text = end + i64(self.apart is not None), room < size
        return listed, start, end

    def _read_row(self) -> bool:
        if self.source is not None:
            for row in self.source:
                self.listed.append(row)
                return True
        self.exhausted = True
        return False
