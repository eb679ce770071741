"""What the two implementations accept, return and raise."""

import doctest
import importlib
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import SIDES, engine_of, python
from toys import SMALL, toy

import fast
import reference
from fast.kernel.bpe.rows import BATCH_BYTES, BATCH_ROWS

SPACED = toy({"▁": -2, "▁a": -1, "b": -3}, dummy_prefix=True)


@SIDES
def test_rows_of_every_kind(side):
    rows = ["Hello, world!", b"hi", None, "", bytearray(b"hi"), memoryview(b"hxix")[::2]]
    assert side.count(rows) == side.count(iter(rows)) == [4, 1, None, 0, 1, 1]
    assert side.count(np.array(["Hello, world!", "hi"])) == [4, 1]
    assert side.count(None) is side.encode(None) is None
    assert side.count([]) == side.encode([]) == side.encode("") == []
    assert side.decode(side.encode(["hi there", None, ""])) == ["hi there", None, ""]
    assert side.decode(np.array([[23391], [23391]])) == ["hello", "hello"]


def test_total():
    assert fast.total(iter(["Hello, world!", b"hi", None])) == 5
    assert (fast.total("Hello, world!"), fast.total(None), fast.total([])) == (4, 0, 0)


@SIDES
def test_surrogates(side):
    assert side.encode("\ud83d\ude00") == side.encode("😀")
    assert side.encode("a\ude00\ud83d") == side.encode("a\ufffd\ufffd")


def test_a_surrogate_pair_across_blocks(gemma3):
    head = "a " * (BATCH_BYTES // 2 - 1) + "b"
    assert fast.encode(head + "\ud83d\ude00 end") == gemma3.encode(head + "😀 end")


def test_long_rows_among_many_short_ones(gemma3, texts):
    long = "".join(texts)
    rows = ["a", None] * BATCH_ROWS + [long, None, long[::-1], "", "b"]
    assert fast.count(rows) == gemma3.counts(rows)
    assert fast.count([row and row.encode() for row in rows]) == gemma3.counts(rows)
    assert fast.encode(rows)[-5:-3] == [gemma3.encode(long), None]


def test_a_long_text_gets_one_dummy_prefix():
    assert fast.count("b" * 3 * BATCH_BYTES, SPACED) == 3 * BATCH_BYTES + 1


@pytest.mark.parametrize(
    ("function", "argument", "options", "error", "words"),
    [
        ("count", ["a", b"ok\xff"], {}, ValueError, "row 1 .* offset 2"),
        ("count", [b"\xe2\x82", b"\xac"], {}, ValueError, "row 0 .* offset 0"),
        ("count", [b"\xff", 5], {}, ValueError, "row 0"),
        ("encode", b"a " * BATCH_BYTES + b"\xc0\x80", {}, ValueError, f"offset {2 * BATCH_BYTES}"),
        ("count", ["a"] * 20_000 + [b"\xed\xa0\x80"], {}, ValueError, "row 20000"),
        ("count", ["a", None, 1.5], {}, TypeError, "row 2 is float"),
        ("count", ["a", float("nan")], {}, TypeError, "row 1 is NaN.*missing value"),
        ("count", [["nested"]], {}, TypeError, "row 0 is list"),
        ("encode", 7, {}, TypeError, "row 0 is int"),
        ("count", {"role": "user"}, {}, TypeError, "dict is not a collection"),
        ("count", "a", {"model": "gemini-9"}, ValueError, "gemma4"),
        ("count", "a", {"model": None}, TypeError, "model must be"),
        ("encode", "a", {"bos": True, "eos": True, "length": 1}, ValueError, "at least 2"),
        ("encode", "a", {"length": 2.0}, TypeError, "length must be an integer"),
        ("encode", "a", {"length": 2, "model": SMALL}, ValueError, "no control piece"),
        ("count", "a", {"model": SPACED, "parse_special": True}, ValueError, "dummy space"),
        ("encode", ["a"], {"model": SPACED, "parse_special": True}, ValueError, "dummy space"),
        ("decode", [1, 262144], {}, IndexError, "id 262144"),
        ("decode", [-1], {}, IndexError, "id -1"),
        ("decode", [2**70], {}, IndexError, "outside"),
        ("decode", [5, 1.0], {}, TypeError, "not float"),
        ("decode", "text", {}, TypeError, "not str"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_equal_errors(function, argument, options, error, words):
    raised = []
    for side in (fast, reference):
        with pytest.raises(error, match=words) as caught:
            getattr(side, function)(argument, **options)
        raised.append((caught.type, str(pickle.loads(pickle.dumps(caught.value)))))
    assert raised[0] == raised[1]


EDGES = b"\x00a \x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xe1\xed\xef\xf0\xf4\xf5\xff"


def outcome(side, rows):
    try:
        return side.count(rows)
    except ValueError as error:
        return str(error)


@settings(max_examples=1500)
@given(st.lists(st.lists(st.sampled_from(EDGES), max_size=5).map(bytes), max_size=2))
def test_the_kernel_validates_utf8_as_python_does(rows):
    assert outcome(fast, rows) == outcome(reference, rows)


@SIDES
def test_fixed_width_rows(side):
    hello, *_ = ids = side.encode("hello, world!")
    assert side.encode("hello", bos=True, eos=True, length=5) == [2, hello, 1, 0, 0]
    assert side.encode("hello, world!", bos=True, eos=True, length=4) == [2, *ids[:2], 1]
    assert side.encode(["", None, "hello"], eos=True, length=2) == [[1, 0], None, [hello, 1]]
    assert side.encode("hello", bos=True) == [2, hello]
    assert side.encode("a", SMALL, bos=True, eos=True)[::2] == [1, 2]


@SIDES
def test_special_tokens(side):
    text = "<bos>hello<eos><pad><unk>"
    assert side.encode(text, parse_special=True) == [2, 23391, 1, 0, 3]
    assert side.encode([text], bos=True, length=3, parse_special=True) == [[2, 2, 23391]]
    assert side.count([text, None], parse_special=True) == [5, None]
    assert side.count(text, parse_special=True) == 5 < side.count(text)


def test_special_tokens_in_every_function_and_on_workers(texts):
    rows = [f"<bos>{text}<image_soft_token><eo" for text in texts[::40]]
    right = reference.encode(rows, parse_special=True)
    for _ in range(4):  # the first calls start the worker
        assert fast.count(rows * 99, workers=2, parse_special=True) == list(map(len, right)) * 99
    assert fast.total(rows, parse_special=True) == sum(map(len, right))
    assert fast.encode_flat(rows, parse_special=True)[0].tolist() == sum(right, [])
    assert fast.encode_padded(rows, 1, parse_special=True)[0].tolist() == [[2]] * len(rows)


@pytest.mark.parametrize("options", [{"workers": 0}, {"cache": -1}, {"cache": 2**40}])
def test_bad_options(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        fast.count("a", **options)


def test_remembered_rows(gemma3, texts):
    rows = [*texts[:3000], None, "".join(texts)] * 3
    for size in (1, 7, 100_000):
        assert fast.count(rows, cache=size) == gemma3.counts(rows)
    assert sum(map(bool, engine_of().repeats(100_000).rows)) > 2500


def test_explain(capsys):
    steps = reference.explain("abc  <x>\x1b", SMALL)
    assert (steps.escaped, steps.frozen) == ("abc▁▁<x>\x1b", ["▁▁", "<x>"])
    assert steps.merges == [("a", "b", -1), ("ab", "c", -3)]
    assert steps.pieces == ["abc", "▁▁", "<x>", "<0x1B>"]
    assert steps.ids == fast.encode("abc  <x>\x1b", SMALL)
    printed = capsys.readouterr().out
    assert "'ab' + 'c' -> 'abc'  (score -3)" in printed and "\x1b" not in printed


def test_a_tokenizer_pickles_as_its_name_and_hash(tmp_path):
    data = pickle.dumps(fast.Tokenizer("gemini-3.5-flash"))
    assert len(data) < 200 and b"gemma4-hf" in data and b"88d0015e" in data
    assert pickle.loads(data).count("<start_of_turn>") == 7

    (path := tmp_path / "toy.model").write_bytes(toy({"never counted with": -1}))
    data = pickle.dumps(fast.Tokenizer(path))
    path.write_bytes(toy({"a": -1}))
    with pytest.raises(ValueError, match="has changed"):
        pickle.loads(data).count("a")


@SIDES
def test_a_file_that_changes_is_read_again(side, tmp_path):
    (path := tmp_path / "toy.model").write_bytes(SMALL)
    assert side.count("abc", str(path)) == 1
    path.write_bytes(toy({"a": -1}))
    assert side.count("abc", str(path)) == 3


def test_empty_text_loads_nothing(tmp_path):
    script = """
import fast, reference
for side in fast, reference:
    print(side.count(""), side.count([None, b""] * 2)[1], side.encode([""]), repr(side.decode([])))
print(fast.total([""] * 500_000), fast.fits("", 0), repr(fast.truncate("", 1)), fast.split("", 1))
for rows in "", ["", None]:
    fast.fits(rows, 1), fast.truncate(rows, 1, keep="both"), fast.truncate(rows, 1)
    fast.chunks(rows, 1), fast.offsets(rows), fast.decode(fast.encode_flat(rows))
"""
    printed = python(script, GEMCOUNT_MODELS="", GEMCOUNT_CACHE=tmp_path / "cache", TMPDIR=tmp_path)
    assert printed.splitlines() == ["0 0 [[]] ''", "0 0 [[]] ''", "0 True '' []"]


def test_imports_run_one_way():
    fast.count("the tables are cached now")
    script = """
import sys, {0}
{0}.count("a")
print([name for name in {1} if name in sys.modules])
"""
    never = ["reference.bpe", "sentencepiece", "google.protobuf", "pyarrow", "subprocess"]
    never += ["regex", "numpy", "fast.batches", "fast.budgets", "fast.workers", "fast.kernel.text"]
    assert python(script.format("fast", never)) == "[]"
    assert python(script.format("reference", ["fast", "sentencepiece"])) == "[]"


@pytest.mark.parametrize("name", ["fast", "fast.tokenizer", "fast.polars"])
def test_docstring_examples(name):
    result = doctest.testmod(importlib.import_module(name))
    assert result.attempted and not result.failed
