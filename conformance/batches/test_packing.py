"""Rows into batches and back, whatever they come from and however long they are."""

import pickle
import random
import sys
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from support import Judge, engine_of
from toys import toy

import fast
from fast.batches import packing, running, stretches
from fast.batches.batch import count_batch
from fast.batches.flat import Flat, rejoin
from fast.columns import arrow
from fast.kernel.bpe.rows import BATCH_BYTES, BATCH_ROWS
from fast.workers import protocol


class Restarting:
    """An iterator whose `__iter__` gives a new one from the start, as a Daft series' does."""

    def __init__(self, size):
        self.size, self.left = size, size

    def __iter__(self):
        return Restarting(self.size)

    def __next__(self):
        if not self.left:
            raise StopIteration
        self.left -= 1
        return "hi"


def test_an_iterator_that_would_start_over_is_read_once():
    rows = Restarting(2 * BATCH_ROWS + 1)
    assert len(list(islice(packing.of_rows(engine_of(), rows, None), 10))) == 3
    assert fast.total(rows) == len(fast.count(rows)) == len(fast.encode(rows)) == rows.size


def test_the_parts_of_a_long_row_are_rejoined():
    parts = [
        ("a", Flat.of_row(1, b"1111")),
        ("b", Flat.of_row(1, b"2222")),
        ("c", Flat.of_row(0, b"", continues=True)),
        ("d", Flat.of_row(2, b"33334444", continues=True)),
    ]
    assert list(rejoin(parts)) == [parts[0], ("b", Flat.of_row(3, b"222233334444"))]
    assert memoryview(parts[3][1].offsets(5)).cast("q").tolist() == [5, 7]


def test_a_stretch_with_no_safe_cut_is_never_held_whole(gemma3):
    blocks_read = 0

    def endless():
        nonlocal blocks_read
        while blocks_read < 100:
            blocks_read += 1
            yield b"a" * BATCH_BYTES

    next(packing.of_blocks(engine_of(), endless()))
    assert blocks_read <= 5
    text = "x " + "a" * 2_500_001 + " y"
    assert fast.count(text) == gemma3.count(text)


@pytest.fixture
def short_stretches(monkeypatch):
    monkeypatch.setattr(packing, "STRETCH_BYTES", 3000)
    monkeypatch.setattr(stretches, "_HELD_CHARACTERS", 200)


def streamed(model, data, block):
    engine = engine_of(model)
    batches = list(packing.of_blocks(engine, packing.blocks_of(data, 0, block)))
    assert any(batch.known_ids for batch in batches)
    (counted,) = running.counts_of(engine, batches, 0, running.ALONE)
    (encoded,) = running.ids_of(engine, batches, 0, running.ALONE)
    assert counted.counts == encoded.counts
    return memoryview(encoded.ids).cast("i").tolist()


@pytest.mark.parametrize("alphabet", ["a", "ACGT", " ", "\n", " ▁", "=", "哈", "é😀"])
def test_a_streamed_stretch_has_the_same_ids(alphabet, gemma3, short_stretches):
    rng = random.Random(1)
    pairs = {a + b: -rng.random() for a in alphabet for b in alphabet} | {"▁▁": -1}
    prefixed = Judge(toy({p.replace(" ", "▁"): s for p, s in pairs.items()}, dummy_prefix=True))
    for judge in [prefixed] if alphabet == "é😀" else [prefixed, gemma3]:
        text = " end. ".join("".join(rng.choices(alphabet, k=k)) for k in (9001, 50, 12_000))
        for block in (7, 1001):
            assert streamed(judge.model, text.encode(), block) == judge.encode(text)


def test_a_bad_byte_in_a_streamed_stretch(short_stretches):
    for data in (b"a" * 20_000 + b"\xff" + b"a" * 9000, b"a" * 20_000 + b"\x80" * 9000):
        with pytest.raises(ValueError, match="offset 20000"):
            streamed("gemma3", data, 1000)


def test_a_stretch_whose_settled_tokens_change_is_refused(short_stretches):
    text = "".join(chr(0x4E00 + at) for at in range(1300))  # its end decides how its start merges
    model = toy({text[at : at + 2]: at + 1 for at in range(len(text) - 1)})
    refused = 0
    for some in (text, text[:-1]):
        try:
            assert streamed(model, some.encode(), 100) == Judge(model).encode(some)
        except ValueError as error:
            refused += "beyond the limit of `fast`" in str(error)
    assert refused == 1


@pytest.mark.parametrize("rows", [["hi"], ["hi", None]])
def test_no_slice_of_a_string_column_is_cast(rows, monkeypatch):
    """Before pyarrow 22 that takes time for every row before the slice, which is quadratic."""

    def cast(array, *arguments, original=pc.cast, **options):
        assert not (array.type == pa.string() and array.offset)
        return original(array, *arguments, **options)

    monkeypatch.setattr(pc, "cast", cast)
    assert fast.total(pa.array(rows * 3 * BATCH_ROWS)) == 3 * BATCH_ROWS


@pytest.mark.parametrize("kind", [None, pa.string(), pa.string_view()], ids=str)
def test_batches_grow_for_many_workers(kind, monkeypatch, gemma3):
    rows = ["one", None, "two words", "", "x" * 300] * 20_000 + ["ab"] * 200_000
    rows = rows * 3 + ["word " * 400_000] + rows[:9]
    engine = engine_of()
    monkeypatch.setattr(engine, "workers_in_use", 4)
    if kind is None:
        batches = list(packing.of_rows(engine, rows, None))
    else:
        batches = list(arrow.of_arrays(engine, [pa.array(["skip", *rows], kind)[1:]]))
    batches = [batch.packed() for batch in batches]
    assert max(len(batch.data) for batch in batches[:8]) < 1.1 * BATCH_BYTES
    assert round(max(len(batch.data) for batch in batches) / BATCH_BYTES) == (8 if kind else 4)
    flats = running.counts_of(engine, batches, 0, running.ALONE)
    right = {row: gemma3.count(row or "") for row in set(rows)}
    assert [count for flat in flats for count in flat.count_list()] == [right[row] for row in rows]


AWKWARD = ["é", "\ufeff", "\ufffe", "字", "😀", "\ud83d\ude00", "\ud83d", "\ude00", "\0é", "a"]


@pytest.mark.parametrize("workers", [1, 4])
def test_listed_rows_arrive_as_they_would_be_packed_here(workers, monkeypatch):
    rng = random.Random(0)
    rows = [None, b"\xff\xfea\0" * 99, *(part * size for part in AWKWARD for size in (1, 200))]
    rows += ["".join(rng.choices(AWKWARD, k=rng.randrange(300))) for _ in range(3000)]
    sizes = list(map(sys.getsizeof, rows))
    monkeypatch.setattr(engine_of(), "workers_in_use", workers)
    batches = list(packing.of_rows(engine_of(), rows, None))
    assert len(batches) > 1
    for batch in batches:
        sent = pickle.dumps(batch, 5)
        assert pickle.loads(sent) == batch.packed()
        assert ("字字".encode("utf-16-le") in sent) == (workers > 1)
    assert list(map(sys.getsizeof, rows)) == sizes  # no str has kept a copy of its UTF-8


@pytest.mark.parametrize("kind", [pa.string(), pa.large_binary(), pa.string_view()], ids=str)
def test_a_slice_of_a_column_arrives_without_pyarrow(kind):
    rows = ["skip", "one", None, "two wörds, and some more", ""] * 40_000
    for array in (pa.array(rows, kind)[1:], pa.array(rows[:2], kind), pa.nulls(9, kind)):
        for batch in arrow.of_arrays(engine_of(), [array]):
            sent = pickle.dumps(batch, 5)
            assert pickle.loads(sent) == batch.packed() and b"arrow" not in sent


def test_the_largest_batch_fits_a_slot(monkeypatch):
    monkeypatch.setattr(engine_of(), "workers_in_use", 4)
    rows = (["😀" * 15] * (packing.LARGE_SCALE * BATCH_ROWS - 1) + ["😀" * (BATCH_BYTES // 2)]) * 7
    sizes = [len(pickle.dumps(batch, 5)) for batch in packing.of_rows(engine_of(), rows, None)]
    assert 0.9 * protocol.SLOT_BYTES < max(sizes) < protocol.SLOT_BYTES


def test_a_list_that_changes_is_never_counted_short():
    rows = ["one", "two"]
    (batch,) = packing.of_rows(engine_of(), rows, None)
    rows[1] = 2
    with pytest.raises(RuntimeError, match="changed during the call"):
        count_batch(engine_of(), batch)
