"""Every kind of column gives the list interface's answers."""

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import Judge, python
from toys import toy

import fast
import fast.polars
from fast.batches import running
from fast.batches.flat import Flat

ARROW_TYPES = [
    pa.string(),
    pa.large_string(),
    pa.string_view(),
    pa.binary(),
    pa.large_binary(),
    pa.binary_view(),
]


@pytest.fixture(scope="module")
def rows(texts):
    return [None, "", *texts[:9000], None, "".join(texts), *texts[:9000], None]


@pytest.fixture(scope="module")
def right(rows, gemma3):
    return gemma3.counts(rows)


def check(column, right, as_list):
    counts = fast.count(column)
    assert as_list(counts) == right
    assert fast.total(column) == sum(filter(None, right))
    return counts


@pytest.mark.parametrize("coded", [False, True], ids=["plain", "dictionary"])
@pytest.mark.parametrize("kind", ARROW_TYPES, ids=str)
def test_arrow(kind, coded, rows, right):
    def array(part):
        if not coded:
            return pa.array(part, kind)
        values = [None, "unused", *sorted(set(filter(None, part))), ""]
        codes = {value: code for code, value in enumerate(values)} | {None: None}
        indexes = [0 if row is None and at % 2 else codes[row] for at, row in enumerate(part)]
        return pa.DictionaryArray.from_arrays(indexes, pa.array(["cut", *values], kind)[1:])

    whole = array(rows)
    chunked = pa.chunked_array([array(rows[:100]), whole[:0], whole[100:9003], array(rows[9003:])])
    for column in (whole, chunked):
        for part in (slice(None), slice(3, 17_001), slice(5, 5)):
            counts = check(column[part], right[part], lambda counts: counts.to_pylist())
            assert counts.type == pa.uint32()
            assert isinstance(counts, pa.ChunkedArray) == isinstance(column, pa.ChunkedArray)


def polars_column(rows, kind):
    dtype = pl.Enum(["unused", *set(rows) - {None}]) if kind == "Enum" else getattr(pl, kind)
    series = pl.Series("text", rows).cast(dtype)
    return pl.concat([series[:50], series[50:]], rechunk=False)


POLARS_KINDS = pytest.mark.parametrize("kind", ["String", "Binary", "Categorical", "Enum"])


@POLARS_KINDS
def test_polars(kind, rows, right):
    for part in (slice(None), slice(3, 17_001), slice(5, 5), slice(0, 1)):
        counts = check(polars_column(rows, kind)[part], right[part], pl.Series.to_list)
        assert (counts.dtype, counts.name) == (pl.UInt32, "text")


@POLARS_KINDS
def test_polars_expressions(kind, rows, right):
    frame = pl.DataFrame({"text": polars_column(rows, kind), "right": right})
    frame = frame.with_columns(group=pl.int_range(pl.len()) % 3)
    count, total = pl.col("text").tokens.count(), pl.col("text").tokens.total()
    assert frame.select(count)["text"].to_list() == right
    assert frame.lazy().select(count, n=total).collect_schema() == {
        "text": pl.UInt32,
        "n": pl.UInt64,
    }
    for engine in ("in-memory", "streaming"):
        assert frame.lazy().select(count).collect(engine=engine)["text"].to_list() == right
        assert frame.lazy().select(total).collect(engine=engine).item() == frame["right"].sum()
        groups = frame.lazy().group_by("group").agg(pl.col("right").sum(), a=count.sum(), b=total)
        groups = groups.collect(engine=engine)
        assert groups["a"].to_list() == groups["b"].to_list() == groups["right"].to_list()
    assert frame.clear().select(total).item() == 0


@pytest.mark.parametrize(
    "dtype",
    [object, "string[python]", "string[pyarrow]", "category", pd.ArrowDtype(pa.large_string())],
    ids=str,
)
def test_pandas(dtype, rows, right):
    series = pd.Series(rows, index=range(len(rows), 0, -1), name="text", dtype=dtype)
    counts = check(series, right, lambda counts: pa.array(counts).to_pylist())
    assert (counts.dtype, counts.name) == ("UInt32", "text")
    assert counts.index.equals(series.index)
    assert fast.count(pd.Index(series[1:4])).tolist() == right[1:4]
    assert fast.count(series.array[1:4]).tolist() == right[1:4]
    assert pa.array(fast.encode(series[:3])).to_pylist() == fast.encode(rows[:3])


def test_pandas_objects_of_every_kind():
    series = pd.Series(["a\ud800", b"hi", float("nan"), pd.NA, None], dtype=object)
    assert pa.array(fast.count(series)).to_pylist() == [2, 1, None, None, None]


def test_a_dummy_prefix_and_the_row_cache(rows):
    judge = Judge(toy({"▁": -2, "▁T": -1, "e": -3}, dummy_prefix=True))
    for cache in (0, 50_000, 50_000):
        assert fast.count(pl.Series(rows), judge.model, cache=cache).to_list() == judge.counts(rows)


def test_the_bytes_behind_a_null_may_be_anything():
    _, offsets, data = pa.array([b"hi", b"\xff\xfe", b"hi"]).buffers()
    column = pa.Array.from_buffers(pa.binary(), 3, [pa.py_buffer(b"\x05"), offsets, data])
    assert fast.count(column).to_pylist() == [1, None, 1]
    series = pl.select(pl.when(pl.Series([True, False])).then(pl.Series([b"hi", b"\xff" * 20])))
    assert fast.count(series.to_series()).to_list() == [1, None]


@pytest.mark.parametrize(
    "make", [pa.array, pl.Series, pd.Series, lambda rows: pa.array(rows).dictionary_encode()]
)
def test_bad_bytes_name_their_row(make):
    with pytest.raises(ValueError, match="row 20000 is not UTF-8 at byte offset 1"):
        fast.count(make([b"a", None] * 10_000 + [b"b\xff"]))


def test_each_used_category_is_counted_once_and_no_other(monkeypatch):
    seen = []

    def spy(engine, batches, *options, original=running.counts_of):
        batches = list(batches)
        seen.append(b"".join(batch.packed().data.rstrip(b"\0") for batch in batches))
        return original(engine, batches, *options)

    monkeypatch.setattr(running, "counts_of", spy)
    registry = pl.Series([f"unused {n}" for n in range(1000)], dtype=pl.Categorical)
    chunk = pa.DictionaryArray.from_arrays([2, 0, 2], [b"a", b"\xff", b"b"])
    for column in (
        pl.Series(["b", "a", "b"], dtype=registry.dtype),
        pl.Series(["b", "a", "b"], dtype=pl.Enum(["a", "unused", "b"])),
        pd.Series(pd.Categorical(["b", "a", "b"], categories=["a", "unused", "b"])),
        pa.chunked_array([chunk, pa.array([b"a", b"b"]).dictionary_encode().cast(chunk.type)]),
    ):
        fast.count(column)
    assert seen == [b"ba"] * 4


def test_columns_without_text_load_no_vocabulary(tmp_path):
    script = """
import fast, pandas as pd, polars as pl, pyarrow as pa
for column in (
    pa.nulls(2), pa.array(["", None] * 200_000), pl.Series([None, None]), pl.Series(["", None]),
    pl.Series(["", None], dtype=pl.Categorical), pd.Series([float("nan")] * 2),
    pa.array([None], pa.string()).dictionary_encode(), pa.chunked_array([], pa.string()),
):
    assert len(fast.count(column)) == len(column)
    print(fast.total(column), end="")
"""
    assert python(script, GEMCOUNT_MODELS="", GEMCOUNT_CACHE=tmp_path, TMPDIR=tmp_path) == "0" * 8


def test_a_count_too_large_for_uint32(monkeypatch):
    monkeypatch.setattr(running, "counts_of", lambda *_: iter([Flat.of_row(1), Flat.of_row(2**32)]))
    with pytest.raises(OverflowError, match="row 1 has 4,294,967,296 tokens"):
        fast.count(pa.array(["a", "b"]))


@pytest.mark.parametrize(
    "value",
    [
        pa.array([1]),
        pl.Series([1]),
        pd.Series([1]),
        pa.table({"text": ["a"]}),
        pl.DataFrame({"text": ["a"]}),
        pd.DataFrame({"text": ["a"]}),
        pl.col("text"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_other_things_are_refused(value):
    with pytest.raises(TypeError, match="not text|pass one column|`.tokens`"):
        fast.count(value)
