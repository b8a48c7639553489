#!/usr/bin/env python3
"""Prints the tables of docs/twin-method.md: a twin against its fix, and what `twin` costs. Needs a
GPU and nvcc.

Usage: scripts/twin-figures.py ADDRBENCH ARCH     such as: build/addrbench sm_90
"""

import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
PAIRS = ["aligned_shared", "matmul", "tensor", "stencil", "sort", "transpose", "scatter", "tally", "batched", "hash"]
LOADS = [("0.9", "1"), ("0.9", "100000"), ("20", "1"), ("20", "100000")]

# The program's own time is taken by a parent inside `twin`.
STOPWATCH = """import subprocess, sys, time
start = time.monotonic()
subprocess.run(sys.argv[1:], check=True)
print(time.monotonic() - start)"""


@dataclass
class Bench:
    addrbench: str
    arch: str
    folder: Path

    def build(self, name: str) -> None:
        stem = name.removesuffix("_fixed")
        source = next(EXAMPLES.rglob(f"{stem}.cu"))
        flags = ["-O2", "-lineinfo", f"-arch={self.arch}"] + ["-DFIXED"] * (stem != name)
        subprocess.run(["nvcc", *flags, source, "-o", self.folder / name], check=True)

    def run(self, *command: str) -> str:
        return subprocess.run(command, cwd=self.folder, check=True, capture_output=True, text=True).stdout

    def twin(self, *arguments: str) -> tuple[dict[str, Any], str]:
        """The first row of the result, and the program's output."""
        output = self.run(self.addrbench, "twin", "--db=results.db", "--format=json", "--output=rows.json", *arguments)
        return json.loads((self.folder / "rows.json").read_text())[0], output


def print_nearness(bench: Bench, name: str) -> None:
    bench.twin(f"--record={name}.kept", "--", f"./{name}")
    row, _ = bench.twin(f"--replay={name}.kept", f"--with={name}_fixed")
    times = (row[key] for key in ("seen_ns", "built_ns", "twin_ns", "rebuilt_ns"))
    cells = " | ".join(f"{ns / 1e3:.1f}" if ns else row["reason"] + row["rebuild_problem"] for ns in times)
    print(f"| `{name}` | {cells} | {row['verdict']} |", flush=True)


def print_cost(bench: Bench, gigabytes: str, launches: str) -> None:
    command = (sys.executable, "-c", STOPWATCH, "./load", gigabytes, launches)
    checksum, alone = bench.run(*command).splitlines()
    start = time.monotonic()
    row, output = bench.twin("--", *command)
    whole = time.monotonic() - start
    if row["state"] != "measured" or not output.startswith(checksum):
        sys.exit(f"load {gigabytes} {launches} is {row['state']}, and printed {output}")
    print(f"| {gigabytes} GB | {launches} | {float(alone):.2f} | {float(output.split()[-1]):.2f} | {whole:.2f} |")


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(str(Path(sys.argv[1]).resolve()), sys.argv[2], Path(folder))
        with ThreadPoolExecutor() as pool:
            list(pool.map(bench.build, ["load", *PAIRS, *(f"{name}_fixed" for name in PAIRS)]))
        print("| program | in the program, µs | replayed | twin | fixed | verdict |")
        for name in PAIRS:
            print_nearness(bench, name)
        print("| on the GPU | launches | alone, s | under `twin` | the whole command |")
        for load in LOADS:
            print_cost(bench, *load)


if __name__ == "__main__":
    main()
