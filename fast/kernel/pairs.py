"""A perfect hash table from two 21-bit numbers to a third.

A lookup is two loads and no branch, so the processor can overlap many of them.
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i32, i64, u16, u64

BITS: Final = 21
NONE: Final = (1 << BITS) - 1  # no symbol, and the answer for an absent pair
MASK64: Final = (1 << 64) - 1

_BUCKET_MULTIPLIER: Final = 0x9E3779B97F4A7C15
_SLOT_MULTIPLIER: Final = 0xD6E8FEB86659FD93


def entry_of(left: i64, right: i64, value: i64) -> u64:
    return u64(left << (2 * BITS) | right << BITS | value)


def _scale(hashed: u64, size: i64) -> i64:
    """Map the top half of a hash onto range(size)."""
    return i64((hashed >> 32) * u64(size) >> 32)


def _bucket(key: u64, buckets: i64) -> i64:
    return _scale(key * _BUCKET_MULTIPLIER & MASK64, buckets)


def _slot(key: u64, pilot: u16, slots: i64) -> i64:
    return _scale(key * _SLOT_MULTIPLIER * u64(pilot) & MASK64, slots)


def look_up(pilots: vec[u16], slots: vec[u64], left: i64, right: i64) -> i64:
    key = u64(left << BITS | right)
    entry = slots[_slot(key, pilots[_bucket(key, len(pilots))], len(slots))]
    # All ones unless the keys are equal. A conditional here would compile to a branch.
    differs = -i64(entry >> BITS != key)
    return (i64(entry) | differs) & NONE


@final
class PairTable:
    def __init__(self, pilots: vec[u16], slots: vec[u64]) -> None:
        self.pilots = pilots  # by bucket: an odd multiplier that sends its keys to free slots
        self.slots = slots  # `entry_of` values; an empty slot holds NONE


def build_pair_table(entries: vec[u64]) -> PairTable:
    """Place the fullest buckets first, trying pilots until a bucket's keys all find room."""
    buckets = len(entries) // 3 + 1
    heads = vec[i32]([-1] * buckets)  # each bucket is a linked list of indexes into `entries`
    links = vec[i32]([-1] * len(entries))
    sizes = vec[i32]([0] * buckets)
    largest: i64 = 0
    for index in range(len(entries)):
        bucket = _bucket(entries[index] >> BITS, buckets)
        links[index] = heads[bucket]
        heads[bucket] = i32(index)
        sizes[bucket] += 1
        largest = max(largest, i64(sizes[bucket]))

    room = len(entries) + len(entries) // 6 + 16
    while True:
        table = PairTable(vec[u16]([1] * buckets), vec[u64]([NONE] * room))
        placed = True
        for size in range(largest, 0, -1):
            for bucket in range(buckets):
                if placed and i64(sizes[bucket]) == size:
                    placed = _place(table, bucket, i64(heads[bucket]), links, entries)
        if placed:
            return table
        room += room // 4


def _place(table: PairTable, bucket: i64, head: i64, links: vec[i32], entries: vec[u64]) -> bool:
    slots = table.slots
    pilot: i64 = 1
    while pilot < 1 << 16:
        index = head
        while index >= 0:
            slot = _slot(entries[index] >> BITS, u16(pilot), len(slots))
            if slots[slot] != NONE:
                break
            slots[slot] = entries[index]
            index = i64(links[index])
        if index < 0:
            table.pilots[bucket] = u16(pilot)
            return True
        undo = head
        while undo != index:
            slots[_slot(entries[undo] >> BITS, u16(pilot), len(slots))] = NONE
            undo = i64(links[undo])
        pilot += 2
    return False
