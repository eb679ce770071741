"""`python -m oracle --output FILE` writes JSON Lines: a header, then one case a line."""

from __future__ import annotations

import argparse
import hashlib
import json
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from unittest import mock

from google.genai import _local_tokenizer_loader as loader

from oracle.cases import generate

PINS = {"google-genai": "2.11.0", "sentencepiece": "0.2.1", "protobuf": "6.32.1"}


def fetched_model() -> Path:
    command = [sys.executable, "-I", "-m", "fast.cli", "fetch", "gemma3"]
    return Path(subprocess.check_output(command, text=True).strip())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m oracle", description=__doc__)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--model", type=Path, help="gemma3.model (default: `gemcount fetch`)")
    options = parser.parse_args()

    versions = {name: version(name) for name in PINS}
    if versions != PINS:
        sys.exit(f"the oracle needs {PINS}, not {versions}; run `pip install -e '.[test]'`")
    data = (options.model or fetched_model()).read_bytes()
    artifact = hashlib.sha256(data).hexdigest()
    if artifact != loader._TOKENIZERS["gemma3"].model_hash:
        sys.exit(f"this is not the file that the SDK pins: its SHA-256 is {artifact}")
    with mock.patch.object(loader, "_load_model_proto_bytes", return_value=data):
        processor = loader.get_sentencepiece("gemma3")
        pieces = loader.load_model_proto("gemma3").pieces

    normal = [piece.piece for piece in pieces if piece.type == piece.NORMAL]
    user_defined = [piece.piece for piece in pieces if piece.type == piece.USER_DEFINED]
    lines = [
        json.dumps({"kind": kind, "text": text, "ids": processor.encode(text)}) + "\n"
        for kind, text in generate(normal, user_defined)
    ]
    body = "".join(lines).encode()
    header = {
        "versions": versions,
        "artifact_sha256": artifact,
        "cases": len(lines),
        "cases_sha256": hashlib.sha256(body).hexdigest(),
    }
    options.output.write_bytes(json.dumps(header).encode() + b"\n" + body)
    print(json.dumps(header, indent=2))


if __name__ == "__main__":
    main()
