"""The compiled core: flat arrays, native integers and no I/O. `counter.py` is the way in.

docs/exactness.md argues why each shortcut gives SentencePiece's answer. The same source runs
interpreted, so products that wrap around when compiled are masked to 64 bits.
"""
