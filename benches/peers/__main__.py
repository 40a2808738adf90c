"""Times other libraries on wavepick's workloads, and prints the ratios."""

import argparse
import importlib.util
import os
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from . import wavepick
from .build import build_all
from .errors import BenchError
from .workloads import Workload, choose

TARGET = Path(os.environ.get("CARGO_TARGET_DIR") or Path(__file__).resolve().parents[2] / "target")


def architecture(word: str) -> str:
    if not re.fullmatch(r"sm_\d{2,3}", word):
        raise argparse.ArgumentTypeError(f"{word} is not of the form sm_90")
    return word


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benches.peers", description=__doc__)
    add = parser.add_argument
    add("workloads", nargs="*", metavar="WORKLOAD", help="a name or its start; all by default")
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--wavepick",
        default=str(TARGET / "release" / "wavepick"),
        metavar="PROGRAM",
        help="the program to time; target/release/wavepick by default",
    )
    source.add_argument(
        "--times", type=Path, metavar="FILE", help="saved output of `wavepick bench --json`"
    )
    add(
        "--backend",
        action="append",
        choices=wavepick.BACKENDS,
        help="wavepick's, once for each; by default wgpu, or all that --times has",
    )
    add("--device", help="wavepick's device; CUDA_VISIBLE_DEVICES chooses the peers'")
    add(
        "--libraries",
        type=Path,
        default=TARGET / "peers",
        metavar="FOLDER",
        help="where the compiled peers are kept; target/peers by default",
    )
    add("--nvcc", metavar="PROGRAM", help="by default the one from pip, or else the one on PATH")
    add("--build-only", type=architecture, metavar="ARCH", help="compile for sm_90, say, and stop")
    return parser.parse_intermixed_args()


def wavepick_timer(
    arguments: argparse.Namespace, workloads: list[Workload]
) -> Callable[[], list[wavepick.Times]]:
    """A bad file or a missing program is refused now, before any slow work."""
    backends = [backend for backend in wavepick.BACKENDS if backend in (arguments.backend or ())]
    if arguments.times is not None:
        lines = arguments.times.read_bytes()
        saved = wavepick.parse(lines, str(arguments.times), backends, workloads)
        return lambda: saved
    program = shutil.which(arguments.wavepick)
    if program is None:
        raise BenchError(f"there is no program {arguments.wavepick}; run `cargo build --release`")
    return lambda: [
        wavepick.run(program, backend, arguments.device, workloads)
        for backend in backends or ["wgpu"]
    ]


def main() -> None:
    arguments = parse_arguments()
    workloads = choose(arguments.workloads)
    if arguments.build_only:
        built = build_all(arguments.build_only, arguments.libraries, arguments.nvcc).values()
        print(*(path for path in built if isinstance(path, Path)), sep="\n")
        if faults := [str(fault) for fault in built if isinstance(fault, BenchError)]:
            raise BenchError("; ".join(faults))
        return

    time_wavepick = wavepick_timer(arguments, workloads)
    if importlib.util.find_spec("torch") is None:
        raise BenchError("PyTorch is not installed; see benches/peers/README.md")
    # Compiling needs no PyTorch, so it is imported only now.
    from .compare import compare

    compare(workloads, time_wavepick, arguments.libraries, arguments.nvcc)


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError) as error:
        sys.exit(f"error: {error}")
