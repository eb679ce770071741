"""A perfect hash table from two 21-bit numbers to a third.

A lookup is two loads and no branch, so the processor can overlap many of them.
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i32, i64, u32, u64

BITS: Final = 21
NONE: Final = (1 << BITS) - 1  # no symbol, and the answer for an absent pair
MASK64: Final = (1 << 64) - 1

_MULTIPLIER: Final = 0x9E3779B97F4A7C15


@final
class PairTable:
    """Both lengths are powers of two."""

    def __init__(self, pilots: vec[u32], slots: vec[u64]) -> None:
        # By bucket: a multiplier that sends its keys to free slots. Its upper half doubles as a
        # Bloom filter of those keys.
        self.pilots = pilots
        self.slots = slots  # key | value; an empty slot holds NONE

    def get(self, left: i64, right: i64) -> i64:
        key = key_of(left, right)
        return value_in(self.slots[slot_of(self.pilots, key) & (len(self.slots) - 1)], key)


def key_of(left: i64, right: i64) -> u64:
    return u64(left << (2 * BITS) | right << BITS)


def _hash(key: u64) -> u64:
    return (key >> BITS) * _MULTIPLIER & MASK64


def _bucket(pilots: vec[u32], key: u64) -> i64:
    return i64(_hash(key) >> 44) & (len(pilots) - 1)


def _filter_bit(key: u64) -> u64:
    return u64(1) << (_hash(key) >> 60 | 16)


def slot_of(pilots: vec[u32], key: u64) -> i64:
    """Where the key would be. The caller masks this to the number of slots.

    Most absent keys fail the bucket's filter and get slot 0, which is in the processor's cache.
    """
    pilot = u64(pilots[_bucket(pilots, key)])
    return i64((_hash(key) * pilot & MASK64) >> 40) & -i64(pilot & _filter_bit(key) != 0)


def value_in(entry: u64, key: u64) -> i64:
    """The entry's value if it holds this key, or else NONE. The key's low bits are ignored."""
    return (i64(entry) | -i64((entry ^ key) >> BITS != 0)) & NONE


def build_pair_table(entries: vec[u64]) -> PairTable:
    room: i64 = 4
    while room * 15 < len(entries) * 16:
        room *= 2
    while True:
        table = PairTable(vec[u32]([1] * min(room // 4, 1 << 16)), vec[u64]([NONE] * room))
        if _fill(table, entries):
            return table
        room *= 2


def _fill(table: PairTable, entries: vec[u64]) -> bool:
    """Place the fullest buckets first, while there is most room."""
    buckets = len(table.pilots)
    heads = vec[i32]([-1] * buckets)  # each bucket is a linked list of indexes into `entries`
    links = vec[i32]([-1] * len(entries))
    sizes = vec[i32]([0] * buckets)
    largest: i64 = 0
    for index in range(len(entries)):
        bucket = _bucket(table.pilots, entries[index])
        links[index] = heads[bucket]
        heads[bucket] = i32(index)
        sizes[bucket] += 1
        table.pilots[bucket] |= u32(_filter_bit(entries[index]))
        largest = max(largest, i64(sizes[bucket]))
    for size in range(largest, 0, -1):
        for bucket in range(buckets):
            if i64(sizes[bucket]) == size and not _place(table, i64(heads[bucket]), links, entries):
                return False
    return True


def _place(table: PairTable, head: i64, links: vec[i32], entries: vec[u64]) -> bool:
    """Try pilots until all of one bucket's keys find free slots."""
    pilots, slots = table.pilots, table.slots
    mask = len(slots) - 1
    bucket = _bucket(pilots, entries[head])
    for attempt in range(i64(1 << 15)):
        pilots[bucket] = pilots[bucket] & 0xFFFF0000 | u32((2 * attempt + 1) * 0x9E37 & 0xFFFF)
        index = head
        while index >= 0 and slots[slot_of(pilots, entries[index]) & mask] == NONE:
            slots[slot_of(pilots, entries[index]) & mask] = entries[index]
            index = i64(links[index])
        if index < 0:
            return True
        undo = head
        while undo != index:
            slots[slot_of(pilots, entries[undo]) & mask] = NONE
            undo = i64(links[undo])
    return False
