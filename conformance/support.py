"""Comparing with SentencePiece, and running programs."""

import hashlib
import io
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import pytest
import sentencepiece

import fast
import reference
from fast.cli.main import main
from fast.engine.state import shared_engine
from fast.workers.cores import has_free_threads
from fast.workers.pool import pool_of
from reference.models.record import resolve

ROOT = Path(__file__).parent.parent
NAMES = ["gemma2", "gemma3", "gemma4"]
SIDES = pytest.mark.parametrize("side", [fast, reference], ids=["fast", "reference"])
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX processes or permissions")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc or Linux's limits")
processes_only = pytest.mark.skipif(has_free_threads(), reason="the workers are threads here")

_OUTSIDE = os.environ.get("GEMCOUNT_TEST_DATA") and Path(os.environ["GEMCOUNT_TEST_DATA"]).resolve()


def outside_file(name):
    """A corpus or vocabulary that is not ours to ship. See docs/releasing.md."""
    if not _OUTSIDE:
        pytest.skip("GEMCOUNT_TEST_DATA is not set")
    return _OUTSIDE / name


def read_oracle(path, fingerprint):
    first, _, body = path.read_bytes().partition(b"\n")
    cases = [json.loads(line) for line in body.splitlines()]
    assert len(cases) >= 20013, f"the oracle has only {len(cases)} cases"
    assert json.loads(first) == fingerprint
    assert hashlib.sha256(body).hexdigest() == fingerprint["cases_sha256"]
    return cases


class Judge:
    """SentencePiece's answers for one model."""

    def __init__(self, model, processor=None):
        self.model = model
        data = None if processor else model if isinstance(model, bytes) else model.read_bytes()
        self.processor = processor or sentencepiece.SentencePieceProcessor(model_proto=data)

    def encode(self, texts):
        return self.processor.encode(texts)

    def count(self, text):
        return len(self.encode(text))

    def counts(self, texts):
        counts = iter(map(len, self.encode([text for text in texts if text is not None])))
        return [None if text is None else next(counts) for text in texts]

    def check(self, side, texts, expected=None):
        """Fail, with a minimal input, unless the side gives the right ids for every text."""
        assert texts
        expected = expected or self.encode(texts)
        ids = side.encode(texts, self.model)
        # The reference counts its own ids. `fast` counts by another route.
        counts = side.count(texts, self.model) if side is fast else list(map(len, ids))
        for text, right, got, count in zip(texts, expected, ids, counts, strict=True):
            if got != right or count != len(right):
                pytest.fail(self._report(side, text, got, count), pytrace=False)

    def _is_wrong(self, side, text):
        right = self.encode(text)
        return side.encode(text, self.model) != right or side.count(text, self.model) != len(right)

    def _report(self, side, text, ids, count):
        if self._is_wrong(side, text):  # otherwise the fault needs the rest of the batch
            text = shrink(text, lambda shorter: self._is_wrong(side, shorter))
            ids, count = side.encode(text, self.model), side.count(text, self.model)
        return (
            f"{side.__name__} differs from SentencePiece on {text!a:.2000}\n"
            f"  sentencepiece: {self.processor.id_to_piece(self.encode(text))!a:.2000}\n"
            f"  {side.__name__:>13}: {self.processor.id_to_piece(ids)!a:.2000} (counts {count})"
        )


def shrink(text, is_wrong):
    size = len(text)
    while size := size // 2:
        at = 0
        while at < len(text):
            if is_wrong(shorter := text[:at] + text[at + size :]):
                text = shorter
            else:
                at += size
    return text


def python(code, *arguments, **environment):
    """Run a script, as a file with no `__main__` guard, and return what it printed."""
    Path("script.py").write_text(code, encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "script.py", *map(str, arguments)],
        env=os.environ | {name: str(value) for name, value in environment.items()},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)


def engine_of(model="gemma3"):
    return shared_engine(resolve(model).origin)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def start_worker(model="gemma3"):
    """Return a running worker, so that calls with `workers=2` really share their tasks.

    On free-threaded Python it returns None, since a thread needs no time to start.
    """
    if has_free_threads():
        return None
    tokenizer = fast.Tokenizer(model)
    tokenizer.count(["a " * 50_000] * 8, workers=2)
    worker = pool_of(engine_of(model)).workers[0]
    wait_until(worker.is_ready)
    return worker


def run_command(*arguments, stdin=b""):
    """Run `gemcount` in this process. Returns its status, output and messages."""
    streams = [
        io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="") for data in (stdin, b"", b"")
    ]
    with mock.patch.multiple(sys, stdin=streams[0], stdout=streams[1], stderr=streams[2]):
        status = main(list(arguments))
    output, messages = (stream.detach().getvalue().decode() for stream in streams[1:])
    if sys.version_info < (3, 11) and "`xlsx` extra" in messages:
        pytest.skip("the Excel reader needs Python 3.11")
    return status, output, messages


def gemcount(*arguments, stdin=b""):
    status, output, messages = run_command(*arguments, stdin=stdin)
    assert status == 0, messages
    return output


def refusal(*arguments, stdin=b""):
    """The message of a command that must fail, and print no total."""
    status, output, messages = run_command(*arguments, stdin=stdin)
    assert (status, output) == (1, "")
    return messages
