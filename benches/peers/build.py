"""Compiles the files in cuda/ into shared objects, and keeps them for the next run."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from . import cake_source
from .errors import BenchError
from .packages import installed, version

SOURCES = Path(__file__).resolve().parent / "cuda"
LIBRARIES = sorted(source.stem for source in SOURCES.glob("*.cu"))
# A static runtime and hidden symbols keep each object apart from the others, and from PyTorch's
# CUDA. A call into a peer's host library would fail only on loading, so the linker refuses one.
FLAGS = [
    *("-O3", "-DNDEBUG", "--expt-relaxed-constexpr"),
    *("--shared", "--cudart=static", "-Xcompiler=-fPIC,-fvisibility=hidden"),
    "-Xlinker=--strip-all,--exclude-libs=ALL,--no-undefined",
]
# Each peer is compiled as its own package does it. FlashInfer builds CUB with fast math too.
DIALECTS = {
    "cake": ["-std=c++17"],
    "cub": ["-std=c++17", "--use_fast_math"],
    "flashinfer": ["-std=c++17", "--use_fast_math"],
    "sglang": ["-std=c++20"],
}


def build_all(arch: str, folder: Path, nvcc: str | None) -> dict[str, Path | BenchError]:
    """Goes on past a library that does not compile, as some do not for an older card."""
    built: dict[str, Path | BenchError] = {}
    for name in LIBRARIES:
        try:
            built[name] = build(name, arch, folder, nvcc)
        except BenchError as error:
            print(f"warning: {error}", file=sys.stderr, flush=True)
            built[name] = BenchError(f"{name} is not built")
    return built


def build(name: str, arch: str, folder: Path, nvcc: str | None) -> Path:
    """The path of a library. One that is already in the folder needs neither nvcc nor headers."""
    source, flags = SOURCES / f"{name}.cu", FLAGS + DIALECTS[name.partition("_")[0]]
    texts = [file.read_text(encoding="utf-8") for file in [source, *sorted(SOURCES.glob("*.h"))]]
    texts += cake_source.KERNELS if name == "cake" else ()
    recipe = hashlib.sha256(" ".join(texts + flags).encode()).hexdigest()
    path = folder.resolve() / f"{name}-{arch}-{recipe[:8]}.so"
    if path.exists():
        return path

    compiler = shutil.which(nvcc or default_nvcc())
    if compiler is None:
        raise BenchError(f"{path} is not built yet, and there is no {nvcc or 'nvcc'}; see --nvcc")
    # nvcc looks in lib64, but its wheels keep the runtime in lib.
    command = [compiler, f"-arch={arch}", f"-L{Path(compiler).resolve().parent.parent / 'lib'}"]
    unfinished = path.with_suffix(".part")
    with tempfile.TemporaryDirectory() as scratch:
        command += headers(name, arch, compiler, Path(scratch))
        print(f"compiling {path.name}", file=sys.stderr, flush=True)
        folder.mkdir(parents=True, exist_ok=True)
        done = run([*command, *flags, str(source), "-o", str(unfinished)])
    if done.returncode != 0:
        print(done.stderr[:2000].strip(), file=sys.stderr)
        raise BenchError(f"nvcc failed on {source.name}")
    return unfinished.replace(path)


def run(command: list[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, check=False)


def default_nvcc() -> str:
    try:
        return str(installed("nvidia-cuda-nvcc", "nvidia/cu13/bin/nvcc"))
    except BenchError:
        return "nvcc"


def headers(name: str, arch: str, compiler: str, scratch: Path) -> list[str]:
    """The flags that find a library's kernels, and say where they came from."""
    if name == "cub_argmax" or (name == "cub_top_k" and has_batched_top_k(compiler)):
        return ["-DHEADERS=CUDA"]
    ffi = f"-I{installed('apache-tvm-ffi', 'tvm_ffi/include')}"
    if name.startswith("sglang"):
        jit = installed("sglang", "sglang/kernels/jit")
        macros = [f"-DHEADERS=SGLang-{version('sglang')}", f"-DSGL_CUDA_ARCH={arch[3:]}0"]
        return [*macros, f"-I{jit / 'include'}", f"-I{jit / 'csrc'}", ffi]
    origin = f"-DHEADERS=FlashInfer-{version('flashinfer-python')}"
    if name == "cake":
        (scratch / "cake_kernels.cuh").write_text(cake_source.header(), encoding="utf-8")
        return [origin, f"-I{scratch}"]
    data = installed("flashinfer-python", "flashinfer/data")
    own = ("include", "cccl/cub", "cccl/libcudacxx/include", "cccl/thrust")
    return [origin, *(f"-I{data / folder}" for folder in own), ffi]


def has_batched_top_k(compiler: str) -> bool:
    header = "--pre-include=cub/device/device_batched_topk.cuh"
    return run([compiler, "-M", "-x", "cu", header, os.devnull]).returncode == 0
