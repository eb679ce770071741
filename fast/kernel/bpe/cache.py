"""Remembered units, in two tables of fixed size.

An entry is two words: bytes 0 to 7 of a key, then its count and bytes 8 to 14. The key is the
unit's own bytes, padded with zeros, so a hit cannot be wrong whatever the hash does. There is a
cut before every NUL, so no other unit looks like the padded one. A unit too long to cache gets
the key of all zeros, which is never stored.
"""

from typing import Final, final

from librt.strings import read_u64_le
from librt.vecs import vec
from mypy_extensions import i32, i64, u32, u64

from fast.kernel.bpe.cuts import CUT_MASK, CUT_ROOM, MAX_CUTS
from fast.kernel.tables.pairs import MASK64

_KEY: Final = 15  # bytes in one entry
LONGEST_KEY: Final = 2 * _KEY
_SIZES: Final = LONGEST_KEY + 2  # of unit: from 0, and one that stands for all that are too long

# The hot table has one entry for each hash, and fits the processor's L2 cache.
_HOT_BITS: Final = 15
_SPARE_SLOT: Final = 1 << _HOT_BITS  # takes the writes that a branch would otherwise skip
# The main table has sets of four entries, newest first. The short sets hold four units each. The
# wide sets hold two units of more than 15 bytes, each split over two entries.
_SHORT_SETS: Final = 1 << 16
_WIDE_SETS: Final = 1 << 15

_ALIGN: Final = 3  # words from the start of a large vec to a 64-byte boundary, under glibc
_HOT_WORDS: Final = _ALIGN + 2 * (_SPARE_SLOT + 1)
MAIN_WORDS: Final = _ALIGN + 8 * (_SHORT_SETS + _WIDE_SETS)
MAIN_ENTRIES: Final = MAIN_WORDS // 2 + 1

_A: Final = 0x9E3779B97F4A7C15
_B: Final = 0xD6E8FEB86659FD93
_C: Final = 0xA0761D6478BD642F
_D: Final = 0xE7037ED1A0B428DB


def _masks(longest: int) -> vec[u64]:
    """For the words read at bytes 0, 7, 15 and 22 in turn, a mask for each size of unit.

    A unit of 3 bytes has the masks 0xFFFFFF, 0, 0, 0. One of 9 has all ones, 0xFF00, 0, 0. One
    that is too long has only zeros.
    """
    masks = vec[u64]([0] * (4 * _SIZES))
    for size in range(longest + 1):
        for word, offset in enumerate((0, 7, 15, 22)):
            kept = (1 << 8 * min(max(size - offset, 0), 8)) - 1
            masks[word * _SIZES + size] = kept & ~0xFF if word % 2 else kept  # room for the count
    return masks


def _hot_slot(a: u64, b: u64) -> i64:
    return i64(((a + b) * _A & MASK64) >> (64 - _HOT_BITS))


def _count_in(first: u64, second: u64, a: u64, b: u64) -> i64:
    """The count in an entry of these two words, or 0 if it holds another key.

    `b` has 0 where the entry has its count, so for the same key their difference is the count.
    """
    difference = second ^ b
    return i64(difference & 0xFF) & -i64(first ^ a | difference >> 8 == 0)


@final
class Block:
    """Some consecutive units of a text, and what is known about each."""

    def __init__(self) -> None:
        self.cuts = vec[u32]([0] * CUT_ROOM)  # unit i is data[cuts[i] : cuts[i + 1]]
        self.counts = vec[u32]([0] * MAX_CUTS)  # 0 until known
        self.places = vec[i32]([0] * MAX_CUTS)  # its only id, or where its ids start
        self.missed = vec[i32]([0] * MAX_CUTS)  # the units to look up in the main table
        # By index into `missed`: the unit's key, and its set in the main table. A key has room
        # for two entries, of which a short unit uses the first.
        self.keys = vec[u64]([0] * (4 * MAX_CUTS))
        self.sets = vec[i32]([0] * MAX_CUTS)
        self.unknown = vec[i32]([0] * MAX_CUTS)  # the indexes that the main table lacks too


@final
class Cache:
    def __init__(self, main: vec[u64], main_places: vec[i32]) -> None:
        """`main_places` is empty for a cache that only counts."""
        self.hot = vec[u64]([0] * _HOT_WORDS)
        self.main = main
        self.hot_masks = _masks(_KEY)
        self.main_masks = _masks(LONGEST_KEY)
        # By entry: the unit's `Block.places` value.
        self.keeps_ids = len(main_places) > 0
        self.hot_places = vec[i32]([0] * (_SPARE_SLOT + 1 if self.keeps_ids else 0))
        self.main_places = main_places
        self.touched: u64 = 0  # never read; it keeps the C compiler from dropping a prefetch

    def probe_hot(self, data: bytes, block: Block, units: i64) -> i64:
        """Look up every unit of the block. Returns how many missed."""
        hot, masks, hot_places = self.hot, self.hot_masks, self.hot_places
        cuts, counts, missed, places = block.cuts, block.counts, block.missed, block.places
        assert len(hot) == _HOT_WORDS and len(masks) == 4 * _SIZES
        assert len(cuts) == CUT_ROOM and len(counts) == MAX_CUTS and len(missed) == MAX_CUTS
        assert len(places) == MAX_CUTS and units < MAX_CUTS
        keeps_ids = self.keeps_ids
        misses: i64 = 0
        start = i64(cuts[0])
        for unit in range(units):
            end = i64(cuts[unit + 1])
            size = i64(min(u64(end - start), _KEY + 1))
            b = read_u64_le(data, start + 7) & masks[_SIZES + size]
            a = read_u64_le(data, start) & masks[size]
            slot = _hot_slot(a, b)
            count = _count_in(hot[_ALIGN + 2 * slot], hot[_ALIGN + 2 * slot + 1], a, b)
            counts[unit] = u32(count)
            if keeps_ids:
                places[unit] = hot_places[slot]
            missed[misses & CUT_MASK] = i32(unit)
            misses += i64(count == 0)
            start = end
        return misses

    def make_keys(self, data: bytes, block: Block, misses: i64) -> None:
        masks, cuts, missed = self.main_masks, block.cuts, block.missed
        keys, sets = block.keys, block.sets
        assert len(masks) == 4 * _SIZES and len(keys) == 4 * MAX_CUTS
        assert len(cuts) == CUT_ROOM and len(missed) == MAX_CUTS and len(sets) == MAX_CUTS
        assert misses <= MAX_CUTS
        for index in range(misses):
            unit = i64(missed[index]) & CUT_MASK
            start = i64(cuts[unit])
            size = i64(min(u64(i64(cuts[unit + 1]) - start), LONGEST_KEY + 1))
            b = keys[4 * index + 1] = read_u64_le(data, start + 7) & masks[_SIZES + size]
            a = keys[4 * index] = read_u64_le(data, start) & masks[size]
            hashed = a * _A + b * _B & MASK64
            if size <= _KEY:
                sets[index] = i32(hashed >> 48)
            else:
                c = keys[4 * index + 2] = read_u64_le(data, start + 15) & masks[2 * _SIZES + size]
                d = keys[4 * index + 3] = read_u64_le(data, start + 22) & masks[3 * _SIZES + size]
                sets[index] = _SHORT_SETS + i32((hashed + c * _C + d * _D & MASK64) >> 49)

    def probe_main(self, block: Block, misses: i64) -> i64:
        """Look up the missed units, and make the found ones hot. Returns how many are unknown."""
        main, hot, keys, sets = self.main, self.hot, block.keys, block.sets
        counts, missed, unknown = block.counts, block.missed, block.unknown
        assert len(main) == MAIN_WORDS and len(keys) == 4 * MAX_CUTS and len(sets) == MAX_CUTS
        assert len(counts) == MAX_CUTS and len(missed) == MAX_CUTS and len(unknown) == MAX_CUTS
        assert len(hot) == _HOT_WORDS and misses <= MAX_CUTS
        keeps_ids, hot_places, main_places = self.keeps_ids, self.hot_places, self.main_places
        # Python has no prefetch, but a loop of bare loads has the same effect.
        touched: u64 = 0
        for index in range(misses):
            at = _first_word(sets[index])
            touched |= main[at] | main[at + 7]
            if keeps_ids:
                touched |= u64(main_places[at >> 1] & main_places[(at >> 1) + 3] & 1)
        self.touched = touched
        kept: i64 = 0
        for index in range(misses):
            a, b = keys[4 * index], keys[4 * index + 1]
            at = _first_word(sets[index])
            first = _count_in(main[at], main[at + 1], a, b)
            third = _count_in(main[at + 4], main[at + 5], a, b)
            slot: i64 = _SPARE_SLOT
            if sets[index] < _SHORT_SETS:  # it may be in any entry
                newer = first | _count_in(main[at + 2], main[at + 3], a, b)
                count = newer | third | _count_in(main[at + 6], main[at + 7], a, b)
                slot ^= (slot ^ _hot_slot(a, b)) & -i64(count != 0)  # with no branch
                hot[_ALIGN + 2 * slot] = a
                hot[_ALIGN + 2 * slot + 1] = b | u64(count)
            else:  # it must match both entries of a pair
                c, d = keys[4 * index + 2], keys[4 * index + 3]
                newer = first & _count_in(main[at + 2], main[at + 3], c, d)
                count = newer | third & _count_in(main[at + 6], main[at + 7], c, d)
            unit = i64(missed[index]) & CUT_MASK
            counts[unit] = u32(count)
            if keeps_ids:
                older = i64(newer == 0)
                way = 2 * older + i64(first & newer | third & -older == 0)
                block.places[unit] = hot_places[slot] = main_places[(at >> 1) + way]
            unknown[kept & CUT_MASK] = i32(index)
            kept += i64(count == 0)
        return kept

    def store(self, block: Block, index: i64, count: i64, place: i32) -> None:
        """Remember a missed unit in place of its set's oldest. A second use makes it hot."""
        keys, main = block.keys, self.main
        assert len(main) == MAIN_WORDS and len(keys) == 4 * MAX_CUTS
        key = 4 * (index & CUT_MASK)
        if keys[key] == 0:
            return
        at = _first_word(block.sets[index])
        if at >= _ALIGN + 8 * _SHORT_SETS:
            self._push(at, keys[key + 2], keys[key + 3] | u64(count), place)
        self._push(at, keys[key], keys[key + 1] | u64(count), place)

    def _push(self, at: i64, first: u64, second: u64, place: i32) -> None:
        main = self.main
        assert len(main) == MAIN_WORDS and 0 <= at <= MAIN_WORDS - 8
        for step in range(i64(6)):
            main[at + 7 - step] = main[at + 5 - step]
        main[at], main[at + 1] = first, second
        if self.keeps_ids:
            places, entry = self.main_places, at >> 1
            for step in range(i64(3)):
                places[entry + 3 - step] = places[entry + 2 - step]
            places[entry] = place


def _first_word(number: i32) -> i64:
    """Where a set starts in the main table. The bound lets the C compiler drop its own checks."""
    return _ALIGN + 8 * i64(min(u64(number), _SHORT_SETS + _WIDE_SETS - 1))
