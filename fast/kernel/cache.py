"""Remembered units, in two tables of fixed size.

A key is the unit's own bytes, padded with zeros, so a hit cannot be wrong whatever the hash does.
There is a cut before every NUL, so no other unit looks like the padded one. A key that starts
with eight zero bytes is never stored; it stands for a unit too long to cache.
"""

from typing import Final, final

from librt.strings import read_u64_le
from librt.vecs import vec
from mypy_extensions import i32, i64, u64

from fast.kernel.cuts import CUT_MASK, CUT_ROOM, MAX_CUTS
from fast.kernel.pairs import MASK64

# The hot table fits the processor's L2 cache. An entry is two words: bytes 0 to 7, then the
# count and bytes 8 to 14.
_HOT_BITS: Final = 15
_HOT_KEY: Final = 15
# The main table has sets of two entries, newest first. An entry is four words: bytes 0 to 7,
# 8 to 15, 16 to 23, then the count and bytes 24 to 30.
_MAIN_BITS: Final = 16
_SET_MASK: Final = (1 << _MAIN_BITS) - 1
MAIN_KEY: Final = 31

_ALIGN: Final = 3  # words from the start of a large vec to a 64-byte boundary, under glibc
_HOT_WORDS: Final = _ALIGN + (2 << _HOT_BITS) + 2
MAIN_WORDS: Final = _ALIGN + (8 << _MAIN_BITS)

_A: Final = 0x9E3779B97F4A7C15
_B: Final = 0xD6E8FEB86659FD93
_C: Final = 0xA0761D6478BD642F
_D: Final = 0xE7037ED1A0B428DB


def _masks(offsets: list[int], longest: int) -> vec[u64]:
    """For each unit size up to `longest`, a mask for the word at each offset. Then all zeros."""
    masks = [
        (1 << 8 * min(max(size - offset, 0), 8)) - 1 if size <= longest else 0
        for size in range(longest + 2)
        for offset in offsets
    ]
    last = len(offsets) - 1  # this word overlaps the one before by a byte, which holds the count
    return vec[u64]([m & ~0xFF if i % len(offsets) == last else m for i, m in enumerate(masks)])


def _hot_slot(a: u64, b: u64) -> i64:
    return i64((a * _A + b * _B & MASK64) >> (64 - _HOT_BITS))


def _count_if_equal(difference: u64, last_difference: u64) -> i64:
    """The count in an entry whose words differ so from a key's, or 0 if it holds another key."""
    return i64(last_difference) & -i64(difference | last_difference >> 8 == 0)


@final
class Block:
    """Some consecutive units of a text, and what is known about each."""

    def __init__(self) -> None:
        self.cuts = vec[i64]([0] * CUT_ROOM)  # unit i is data[cuts[i] : cuts[i + 1]]
        self.counts = vec[i64]([0] * MAX_CUTS)  # 0 until known
        self.places = vec[i32]([0] * MAX_CUTS)  # where its ids start, if ids are kept
        self.missed = vec[i32]([0] * MAX_CUTS)  # the units to look up in the main table
        # By index into `missed`: the unit's four key words, and its set in the main table.
        self.keys = vec[u64]([0] * (4 * MAX_CUTS))
        self.sets = vec[i32]([0] * MAX_CUTS)
        self.unknown = vec[i32]([0] * MAX_CUTS)  # the indexes that the main table lacks too


@final
class Cache:
    def __init__(self, main: vec[u64], keeps_ids: bool) -> None:
        self.hot = vec[u64]([0] * _HOT_WORDS)
        self.main = main
        self.hot_masks = _masks([0, 7], _HOT_KEY)
        self.main_masks = _masks([0, 8, 16, 23], MAIN_KEY)
        # By entry: the unit's `Block.places` value.
        self.keeps_ids = keeps_ids
        self.hot_places = vec[i32]([0] * ((1 << _HOT_BITS) + 1 if keeps_ids else 0))
        self.main_places = vec[i32]([0] * (2 << _MAIN_BITS if keeps_ids else 0))

    def probe_hot(self, data: bytes, block: Block, units: i64) -> i64:
        """Look up every unit of the block. Returns how many missed."""
        hot, masks, hot_places = self.hot, self.hot_masks, self.hot_places
        cuts, counts, missed, places = block.cuts, block.counts, block.missed, block.places
        assert len(hot) == _HOT_WORDS and len(masks) == 2 * (_HOT_KEY + 2)
        assert len(cuts) == CUT_ROOM and len(counts) == MAX_CUTS and len(missed) == MAX_CUTS
        assert units < MAX_CUTS
        keeps_ids = self.keeps_ids
        misses: i64 = 0
        start = cuts[0]
        for unit in range(units):
            end = cuts[unit + 1]
            size = i64(min(u64(end - start), _HOT_KEY + 1))
            a = read_u64_le(data, start) & masks[2 * size]
            b = read_u64_le(data, start + 7) & masks[2 * size + 1]
            slot = _hot_slot(a, b)
            at = _ALIGN + 2 * slot
            count = _count_if_equal(hot[at] ^ a, hot[at + 1] ^ b)
            counts[unit] = count
            if keeps_ids:
                places[unit] = hot_places[slot]
            missed[misses & CUT_MASK] = i32(unit)
            misses += i64(count == 0)
            start = end
        return misses

    def make_keys(self, data: bytes, block: Block, misses: i64) -> None:
        masks, cuts, missed = self.main_masks, block.cuts, block.missed
        keys, sets = block.keys, block.sets
        assert len(masks) == 4 * (MAIN_KEY + 2) and len(keys) == 4 * MAX_CUTS
        assert len(cuts) == CUT_ROOM and len(missed) == MAX_CUTS and len(sets) == MAX_CUTS
        assert misses <= MAX_CUTS
        for index in range(misses):
            unit = i64(missed[index]) & CUT_MASK
            start = cuts[unit]
            size = i64(min(u64(cuts[(unit + 1) & CUT_MASK] - start), MAIN_KEY + 1))
            a = keys[4 * index] = read_u64_le(data, start) & masks[4 * size]
            b = keys[4 * index + 1] = read_u64_le(data, start + 8) & masks[4 * size + 1]
            c = keys[4 * index + 2] = read_u64_le(data, start + 16) & masks[4 * size + 2]
            d = keys[4 * index + 3] = read_u64_le(data, start + 23) & masks[4 * size + 3]
            sets[index] = i32(
                i64((a * _A + b * _B + c * _C + d * _D & MASK64) >> (64 - _MAIN_BITS))
            )

    def probe_main(self, block: Block, misses: i64) -> i64:
        """Look up the missed units, and make the found ones hot. Returns how many are unknown."""
        main, keys, sets = self.main, block.keys, block.sets
        counts, missed, unknown = block.counts, block.missed, block.unknown
        assert len(main) == MAIN_WORDS and len(keys) == 4 * MAX_CUTS and len(sets) == MAX_CUTS
        assert len(counts) == MAX_CUTS and len(missed) == MAX_CUTS and len(unknown) == MAX_CUTS
        assert misses <= MAX_CUTS
        # Python has no prefetch, but a loop of bare loads has the same effect.
        touched: u64 = 0
        for index in range(misses):
            at = _ALIGN + 8 * (i64(sets[index]) & _SET_MASK)
            touched |= main[at] | main[at + 7]
        main[0] = touched  # an unused word; the loads must seem to matter
        kept: i64 = 0
        for index in range(misses):
            a, b = keys[4 * index], keys[4 * index + 1]
            c, d = keys[4 * index + 2], keys[4 * index + 3]
            chosen = i64(sets[index]) & _SET_MASK
            at = _ALIGN + 8 * chosen
            newer = _count_if_equal(
                main[at] ^ a | main[at + 1] ^ b | main[at + 2] ^ c, main[at + 3] ^ d
            )
            count = newer | _count_if_equal(
                main[at + 4] ^ a | main[at + 5] ^ b | main[at + 6] ^ c, main[at + 7] ^ d
            )
            unit = i64(missed[index]) & CUT_MASK
            counts[unit] = count
            place: i32 = 0
            if self.keeps_ids:
                place = block.places[unit] = self.main_places[2 * chosen + i64(newer == 0)]
            self._store_hot(a, b, count, place)
            unknown[kept & CUT_MASK] = i32(index)
            kept += i64(count == 0)
        return kept

    def store(self, block: Block, index: i64, count: i64, place: i32) -> None:
        """Remember a missed unit in place of its set's older entry. A second use makes it hot."""
        a, b = block.keys[4 * index], block.keys[4 * index + 1]
        if a == 0:
            return
        chosen = i64(block.sets[index]) & _SET_MASK
        if self.keeps_ids:
            self.main_places[2 * chosen + 1] = self.main_places[2 * chosen]
            self.main_places[2 * chosen] = place
        main = self.main
        assert len(main) == MAIN_WORDS
        at = _ALIGN + 8 * chosen
        for word in range(i64(4)):
            main[at + 4 + word] = main[at + word]
        main[at] = a
        main[at + 1] = b
        main[at + 2] = block.keys[4 * index + 2]
        main[at + 3] = block.keys[4 * index + 3] | u64(count)

    def _store_hot(self, a: u64, b: u64, count: i64, place: i32) -> None:
        """Takes a main key's first words. An unknown or long unit goes to a spare entry."""
        shifted = b << 8 & MASK64
        fits = -i64(count != 0) & -i64(b >> 56 == 0)
        slot = _hot_slot(a, shifted) & fits | (1 << _HOT_BITS) & ~fits
        self.hot[_ALIGN + 2 * slot] = a
        self.hot[_ALIGN + 2 * slot + 1] = shifted | u64(count)
        if self.keeps_ids:
            self.hot_places[slot] = place
