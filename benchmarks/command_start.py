"""`srarena --help`, beside a Python that only imports Typer and Rich.

python -m benchmarks.command_start
"""

import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

HELP, IMPORT = "srarena --help", "import typer, rich"
COMMANDS = {
    HELP: [str(Path(sys.executable).with_name("srarena")), "--help"],
    IMPORT: [sys.executable, "-c", IMPORT],
}
ROUNDS, TARGET = 15, 2.0


def timed(command: list[str]) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""
    began, cpu = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu


def main() -> None:
    rounds = [{name: timed(command) for name, command in COMMANDS.items()} for _ in range(ROUNDS)]
    medians = {
        name: [statistics.median(each[name][n] for each in rounds) for n in (0, 1)] for name in COMMANDS
    }
    for name, (clock, cpu) in medians.items():
        print(f"{name:20} {1000 * clock:4.0f} ms, {1000 * cpu:4.0f} ms of CPU")
    clock, cpu = (ours / theirs for ours, theirs in zip(medians[HELP], medians[IMPORT], strict=True))
    print(f"The help takes {clock:.2f} times as long, and {cpu:.2f} times the CPU.")
    if clock > TARGET:
        raise SystemExit(f"The target is at most {TARGET} times.")


if __name__ == "__main__":
    main()
