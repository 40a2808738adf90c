"""Compiles the files in cuda/ into shared objects, and keeps them for the next run."""

import hashlib
import importlib.metadata
import os
import shutil
import subprocess
import sys
from pathlib import Path

from .errors import BenchError

SOURCES = Path(__file__).resolve().parent / "cuda"
LIBRARIES = sorted(source.stem for source in SOURCES.glob("*.cu"))
# FlashInfer builds both its own kernels and CUB's with fast math. A static runtime and hidden
# symbols keep each object apart from the others, and from PyTorch's CUDA.
FLAGS = [
    *("-std=c++17", "-O3", "-DNDEBUG", "--use_fast_math", "--expt-relaxed-constexpr"),
    *("--shared", "--cudart=static", "-Xcompiler=-fPIC,-fvisibility=hidden"),
    "-Xlinker=--strip-all,--exclude-libs=ALL",
]


def build(name: str, arch: str, folder: Path, nvcc: str | None) -> Path:
    """The path of a library. One that is already in the folder needs neither nvcc nor headers."""
    source = SOURCES / f"{name}.cu"
    texts = [file.read_text(encoding="utf-8") for file in [source, *sorted(SOURCES.glob("*.h"))]]
    recipe = hashlib.sha256(" ".join(texts + FLAGS).encode()).hexdigest()
    path = folder.resolve() / f"{name}-{arch}-{recipe[:8]}.so"
    if path.exists():
        return path

    compiler = shutil.which(nvcc or default_nvcc())
    if compiler is None:
        raise BenchError(f"{path} is not built yet, and there is no {nvcc or 'nvcc'}; see --nvcc")
    # nvcc looks in lib64, but its wheels keep the runtime in lib.
    command = [compiler, f"-arch={arch}", f"-L{Path(compiler).resolve().parent.parent / 'lib'}"]
    is_in_cuda = name == "cub_argmax" or (name == "cub_top_k" and has_batched_top_k(compiler))
    command += ["-DHEADERS=CUDA"] if is_in_cuda else flashinfer_headers()

    print(f"compiling {path.name}", file=sys.stderr, flush=True)
    folder.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".part")
    done = run([*command, *FLAGS, str(source), "-o", str(unfinished)])
    if done.returncode != 0:
        print(done.stderr[:2000].strip(), file=sys.stderr)
        raise BenchError(f"nvcc failed on {source.name}")
    return unfinished.replace(path)


def run(command: list[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, check=False)


def installed(package: str, path: str) -> Path:
    """A path within a package, which is never imported."""
    try:
        return Path(str(importlib.metadata.distribution(package).locate_file(path)))
    except importlib.metadata.PackageNotFoundError:
        raise BenchError(f"{package} is not installed; see benches/peers/README.md") from None


def default_nvcc() -> str:
    try:
        return str(installed("nvidia-cuda-nvcc", "nvidia/cu13/bin/nvcc"))
    except BenchError:
        return "nvcc"


def has_batched_top_k(compiler: str) -> bool:
    header = "--pre-include=cub/device/device_batched_topk.cuh"
    return run([compiler, "-M", "-x", "cu", header, os.devnull]).returncode == 0


def flashinfer_headers() -> list[str]:
    """The flags for FlashInfer's headers, its copy of CUB, and what they include."""
    data = installed("flashinfer-python", "flashinfer/data")
    own = ("include", "cccl/cub", "cccl/libcudacxx/include", "cccl/thrust")
    folders = [*(data / folder for folder in own), installed("apache-tvm-ffi", "tvm_ffi/include")]
    version = importlib.metadata.version("flashinfer-python")
    return [f"-DHEADERS=FlashInfer-{version}", *(f"-I{folder}" for folder in folders)]
