"""Results as Markdown rows, as a pyperf suite, and as the README's chart."""

from __future__ import annotations

import platform
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import pyperf

from benchmarks.cases import MB, Case
from benchmarks.contenders import CONTENDERS


class Entry(NamedTuple):
    contender: str
    job: str
    mode: str
    command: str | None = None

    @property
    def is_ours(self) -> bool:
        return self.contender.startswith("gemcount")


Runs = dict[Entry, list[Any]]


def setting() -> str:
    versions = ", ".join(f"{name} {version(name)}" for name in CONTENDERS if "." not in name)
    return f"Python {platform.python_version()} on {platform.machine()}; {versions}"


def heading(group: str) -> str:
    columns = ["gemcount", "range", "peak MB", "beside", "ratio", "others"]
    return f"\n| {group} | {' | '.join(columns)} |\n|---|--:|--:|--:|---|--:|---|"


def _seconds(runs: list[Any]) -> float:
    return float(median(run.mean() for run in runs))


def _ranked(runs: Runs) -> list[Entry]:
    """Fastest first, but a single run, from the first round only, never outranks a median."""
    return sorted(runs, key=lambda entry: (-len(runs[entry]), _seconds(runs[entry])))


def row(case: Case, runs: Runs) -> str:
    def figure(seconds: float) -> str:
        value = case.size / MB / seconds if case.size else seconds * 1000
        return f"{value:.0f}" if value >= 100 else f"{value:.3g}"

    def described(entry: Entry) -> str:
        wrong = int(runs[entry][0].get_metadata()["wrong_rows"])
        name = entry.mode if entry.is_ours else entry.contender
        return f"{name} {figure(_seconds(runs[entry]))}" + f" ({wrong} wrong)" * bool(wrong)

    ours = next(entry for entry in runs if entry.is_ours and entry.job == case.job)
    others: dict[str, Entry] = {}
    for entry in _ranked(runs):
        if entry != ours:
            others.setdefault(entry.contender, entry)
    rival, rest = next(iter(others.values()), None), list(others.values())[1:]
    times = sorted(run.mean() for run in runs[ours])
    cells = [
        case.name,
        f"{figure(_seconds(runs[ours]))} {'MB/s' if case.size else 'ms'}",
        "–".join(sorted([figure(times[0]), figure(times[-1])], key=float)),
        f"{max(int(run.get_metadata()['peak_kib']) for run in runs[ours]) * 1024 / MB:.0f}",
        described(rival) if rival else "",
        f"{_seconds(runs[rival]) / _seconds(runs[ours]):.2f}" if rival else "",
        ", ".join(map(described, rest)),
    ]
    return f"| {' | '.join(cells)} |"


def best_speeds(case: Case, runs: Runs) -> dict[str, float]:
    return {e.contender: case.size / MB / _seconds(runs[e]) for e in reversed(_ranked(runs))}


def as_benchmarks(name: str, runs: Runs) -> list[Any]:
    benchmarks = []
    for entry, parts in runs.items():
        benchmark = pyperf.Benchmark([run for part in parts for run in part.get_runs()])
        benchmark.update_metadata({"name": f"{name}/{entry.contender}/{entry.mode}"})
        benchmarks.append(benchmark)
    return benchmarks


def chart(speeds: dict[str, dict[str, float]], path: Path) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "gemcount", "font.size": 9})
    figure, panels = plt.subplots(
        1, len(speeds), figsize=(10, 2.5), sharex=True, sharey=True, squeeze=False, layout="tight"
    )
    names = [name for name in CONTENDERS if any(name in some for some in speeds.values())]
    for panel, (corpus, some) in zip(panels[0], speeds.items(), strict=True):
        colours = ["#1a73e8" if name == "gemcount" else "#9aa0a6" for name in names]
        bars = panel.barh(names, [some.get(name, 0) for name in names], color=colours)
        panel.bar_label(bars, fmt="%.0f", padding=2)
        panel.set(title=corpus, xticks=[], ylim=(len(names) - 0.5, -0.5))
        panel.margins(x=0.25)
        panel.spines[["top", "right", "bottom"]].set_visible(False)
        panel.tick_params(length=0)
    figure.supxlabel("MB of text a second: one core, first pass, each in its best mode", size=9)
    figure.savefig(path, metadata={"Date": None})
