"""Keeping the tables in the processor's cache.

Counting reads its tables at random, and each part too seldom for the processor to keep it. A read
from main memory then takes as long as counting ten words. Reading a table from end to end takes
about a hundredth of that for each part, since the processor sees what is coming. So it pays to
read them all through now and then.
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i32, i64, u64

from fast.kernel.bpe.cache import Cache
from fast.kernel.tables.schema import Tables

_LINE: Final = 64  # bytes that the processor fetches together
# Time is told in work done. Text with few new words has little to gain, and so seldom pays.
MERGED_UNITS: Final = 3000
DECODED_IDS: Final = 100_000


@final
class Warmer:
    """It reads once for each `period` of work, and first after a fiftieth of that."""

    def __init__(self, period: i64) -> None:
        self.period = period
        self.left: i64 = period // 50
        self.touched: u64 = 0  # never read; it keeps the C compiler from dropping the reads

    def before_merging(self, units: i64, tables: Tables, cache: Cache) -> None:
        if self._is_due(units):
            self.touched = _read_all(tables, cache)

    def before_decoding(self, ids: i64, words: vec[u64]) -> None:
        if self._is_due(ids):
            self.touched = _read_words(words)

    def _is_due(self, work: i64) -> bool:
        self.left -= work
        if self.left >= 0:
            return False
        self.left = self.period
        return True


def _read_all(tables: Tables, cache: Cache) -> u64:
    """The most used come last, and so stay nearest. The main table is too large to gain."""
    pilots, joints = tables.merges.pilots, tables.wide_joints
    touched = _read_words(tables.merges.slots)
    for line in range(i64(len(pilots)) // (_LINE // 4)):
        touched |= u64(pilots[line * (_LINE // 4)])
    for line in range(i64(len(joints)) // _LINE):
        touched |= u64(joints[line * _LINE])
    touched |= _read_numbers(tables.symbols) | _read_numbers(cache.hot_places)
    return touched | _read_words(cache.hot)


def _read_words(words: vec[u64]) -> u64:
    touched: u64 = 0
    for line in range(i64(len(words)) // (_LINE // 8)):
        touched |= words[line * (_LINE // 8)]
    return touched


def _read_numbers(numbers: vec[i32]) -> u64:
    touched: i32 = 0
    for line in range(i64(len(numbers)) // (_LINE // 4)):
        touched |= numbers[line * (_LINE // 4)]
    return u64(touched & 1)
