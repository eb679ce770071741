"""A threaded web service under mixed load, whose workers are killed now and then. Linux only.

    python conformance/soak.py --seconds 600

Every answer must match a one-process run, and memory, descriptors and processes must stay level.
"""

import argparse
import hashlib
import http.client
import json
import os
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from pydoc_data.topics import topics

import fast

JOBS, CLIENTS = 240, 4
MODELS = ["gemini-2.5-flash", "gemini-3-flash-preview", "gemma-3-27b-it"]
PARAGRAPHS = [part for text in topics.values() for part in text.split("\n\n") if part.strip()]


def job(number):
    """A request for the service. Each has words of its own, so the caches keep turning over."""
    rng = random.Random(number)

    def text(paragraphs):
        parts = rng.choices(PARAGRAPHS, k=paragraphs)
        return "\n\n".join(f"{part} {rng.randbytes(6).hex()} 雨 é" for part in parts)

    kind = rng.choice(["measure", "trim", "chunks", "truncate"] * 3 + ["count", "split", "flat"])
    if kind in ("measure", "trim"):
        roles = ["user", "assistant"] * rng.randint(1, 60) + ["user"]
        request = {"messages": [{"role": role, "content": text(2)} for role in roles]}
        if (model := rng.choice(MODELS)).startswith("gemini"):
            schema = {"type": "object", "properties": {"q": {"type": "string"}}}
            tool = {"name": f"find_{number}", "description": text(1), "parameters": schema}
            request["tools"] = [{"type": "function", "function": tool}]
        return {"kind": kind, "request": request, "model": model}
    if kind in ("chunks", "truncate"):
        return {"kind": kind, "text": text(rng.randint(1, 2000)), "size": rng.choice([64, 384])}
    return {"kind": kind, "rows": [text(10) for _ in range(300)]}


def answer(job, workers):
    match job["kind"]:
        case "measure":
            size = fast.measure(job["request"], job["model"])
            result = size.tokens, size.low, size.high, list(size.parts)
        case "trim":
            result = fast.trim(job["request"], 3000, job["model"])
        case "chunks":
            result = fast.chunks(job["text"], job["size"], overlap=16)
        case "truncate":
            result = fast.truncate(job["text"], job["size"], keep="both")
        case "count":
            result = fast.count(job["rows"] * 20, workers=workers)
        case "split":
            result = fast.split(job["rows"] * 4, 128, workers=workers)
        case "flat":
            arrays = fast.encode_flat(job["rows"] * 8, workers=workers)
            result = [hashlib.sha256(array).hexdigest() for array in arrays]
    return hashlib.sha256(ascii(result).encode()).hexdigest().encode()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))), workers=3)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def serve():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()


def client(seed, port, bodies, right, deadline):
    rng, answered = random.Random(seed), 0
    while time.monotonic() < deadline:
        number = rng.randrange(JOBS)
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        connection.request("POST", "/", bodies[number])
        assert connection.getresponse().read() == right[number], f"job {number} went wrong"
        connection.close()
        answered += 1
    return answered


def children_of(pid):
    """Zombies too, and the children's children: a family's workers."""
    children = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(path.read_text().rpartition(")")[2].split()[1]) == pid:
                children.append(int(path.parent.name))
    return children + [below for child in children for below in children_of(child)]


def sample(pid):
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    megabytes = pages * os.sysconf("SC_PAGESIZE") // 10**6
    return megabytes, len(os.listdir(f"/proc/{pid}/fd")), len(children_of(pid))


def soak(seconds):
    jobs = [job(number) for number in range(JOBS)]
    bodies, right = [json.dumps(each).encode() for each in jobs], [answer(each, 1) for each in jobs]
    service = subprocess.Popen([sys.executable, __file__, "--serve"], stdout=subprocess.PIPE)
    try:
        port, deadline = int(service.stdout.readline()), time.monotonic() + seconds
        rng, samples, upsets = random.Random(0), [], 0
        with ThreadPoolExecutor(CLIENTS) as pool:
            runs = [pool.submit(client, n, port, bodies, right, deadline) for n in range(CLIENTS)]
            while time.monotonic() < deadline:
                time.sleep(0.25)
                samples.append(sample(service.pid))
                if len(samples) % 20 == 0 and (workers := children_of(service.pid)):
                    with suppress(ProcessLookupError):
                        kind = rng.choice([signal.SIGKILL] * 4 + [signal.SIGSTOP])
                        os.kill(rng.choice(workers), kind)
                        upsets += 1
            answered = sum(run.result() for run in runs)
    finally:
        service.terminate()
        service.wait(30)
    print(f"{answered:,} right answers; {upsets} workers killed or stopped")
    fifth = len(samples) // 5
    for index, name in enumerate(["MB resident", "descriptors", "worker processes"]):
        peaks = [max(s[index] for s in samples[n * fifth :][:fifth]) for n in range(5)]
        print(f"Peak {name} in each fifth of the run: {peaks}")
        assert peaks[-1] <= 1.15 * max(peaks[1:3]) + (index == 1) * CLIENTS, f"{name} grew"
    assert upsets


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        serve()
    else:
        soak(options.seconds)
