"""A perfect hash table from two 21-bit numbers to a third.

A lookup is two loads and no branch, so the processor can overlap many of them.
"""

from typing import Final, final

from librt.vecs import append, extend, vec
from mypy_extensions import i32, i64, u32, u64

from fast.kernel.tables.turns import Turns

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

    def file_in(self, arrays: dict[str, memoryview], name: str) -> None:
        arrays[f"{name}.pilots"] = memoryview(self.pilots)
        arrays[f"{name}.slots"] = memoryview(self.slots)


def pair_table_in(arrays: dict[str, memoryview], name: str) -> PairTable:
    return PairTable(vec[u32](arrays[f"{name}.pilots"]), vec[u64](arrays[f"{name}.slots"]))


def key_of(left: i64, right: i64) -> u64:
    """Three fields of 21 bits, the lowest left free for a value: (1, 2) gives 0x400_0040_0000."""
    return u64(left << (2 * BITS) | right << BITS)


def _hash(key: u64) -> u64:
    return (key >> BITS) * _MULTIPLIER & MASK64


def _bucket(pilots: vec[u32], key: u64) -> i64:
    return i64(_hash(key) >> 44) & (len(pilots) - 1)


def _filter_bit(key: u64) -> u64:
    """One of a pilot's upper 16 bits: a hash whose top four bits are 3 gives bit 19."""
    return _hash(key) >> 60 | 16


def slot_of(pilots: vec[u32], key: u64) -> i64:
    """Where the key would be. The caller masks this to the number of slots.

    Most absent keys fail the bucket's filter and get slot 0, which is in the processor's cache.
    """
    pilot = u64(pilots[_bucket(pilots, key)])
    return i64((_hash(key) * pilot & MASK64) >> 40) & -i64(pilot >> _filter_bit(key) & 1)


def value_in(entry: u64, key: u64) -> i64:
    """The entry's value if it holds this key, or else NONE. The key's low bits are ignored.

    The same key cancels out and leaves the value. Any other leaves a number above NONE.
    """
    return i64(min(entry ^ (key | NONE) ^ NONE, NONE))


def build_pair_table(entries: vec[u64]) -> PairTable:
    """As small as it can be."""
    builder = PairTableBuilder(len(entries) * 16 // 15)
    builder.add_entries(entries)
    return builder.table


@final
class PairTableBuilder:
    """Its `table` is complete after each `add_entries`, and grows if it must."""

    def __init__(self, room: i64) -> None:
        self.entries = vec[u64]()
        self._start(room)

    def _start(self, room: i64) -> None:
        slots: i64 = 4
        while slots < room:
            slots *= 2
        buckets = min(slots // 4, 1 << 16)
        self.table = PairTable(vec[u32]([1] * buckets), vec[u64]([NONE] * slots))
        # Each bucket is a linked list of indexes into `entries`.
        self.heads = vec[i32]([-1] * buckets)
        self.sizes = vec[i32]([0] * buckets)
        self.links = vec[i32]()

    def add_entries(self, entries: vec[u64]) -> None:
        self.entries = extend(self.entries, entries)
        while not self._place_new_entries():
            self._start(2 * len(self.table.slots))

    def _place_new_entries(self) -> bool:
        """Every bucket that gains an entry is placed afresh: the fullest first, while there is
        most room."""
        pilots = self.table.pilots
        changed = vec[bool]([False] * len(pilots))
        largest: i64 = 0
        for index in range(len(self.links), len(self.entries)):
            bucket = _bucket(pilots, self.entries[index])
            if not changed[bucket]:
                changed[bucket] = True
                self._remove(i64(self.heads[bucket]), -1)
            self.links = append(self.links, self.heads[bucket])
            self.heads[bucket] = i32(index)
            self.sizes[bucket] += 1
            largest = max(largest, i64(self.sizes[bucket]))
            pilots[bucket] |= u32(u64(1) << _filter_bit(self.entries[index]))
        pending = vec[i64]([bucket for bucket in range(len(pilots)) if changed[bucket]])
        turns = Turns()
        for size in range(largest, 0, -1):
            for bucket in pending:
                if i64(self.sizes[bucket]) == size and not self._place(bucket):
                    return False
                if bucket & 0xFF == 0:
                    turns.give_way()
        return True

    def _place(self, bucket: i64) -> bool:
        """Try pilots until all of a bucket's keys find free slots."""
        pilots, slots, entries = self.table.pilots, self.table.slots, self.entries
        head = i64(self.heads[bucket])
        for attempt in range(i64(1 << 15)):
            pilots[bucket] = pilots[bucket] & 0xFFFF0000 | u32((2 * attempt + 1) * 0x9E37 & 0xFFFF)
            index = head
            while index >= 0:
                slot = slot_of(pilots, entries[index]) & (len(slots) - 1)
                if slots[slot] != NONE:
                    break
                slots[slot] = entries[index]
                index = i64(self.links[index])
            if index < 0:
                return True
            self._remove(head, index)
        return False

    def _remove(self, index: i64, stop: i64) -> None:
        """Free the slots of part of a bucket's list."""
        table = self.table
        while index != stop:
            table.slots[slot_of(table.pilots, self.entries[index]) & (len(table.slots) - 1)] = NONE
            index = i64(self.links[index])
