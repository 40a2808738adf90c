"""Runs GPU work in another process, because a kernel that faults ruins its process's CUDA."""

import multiprocessing
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import TypeVar, cast

import torch

from .errors import BenchError

PATIENCE_SECONDS = 60

Result = TypeVar("Result")


class Hang(BenchError):
    """The work did not end in time."""


class Worker:
    """Forks when it is needed, which is quick, and sound while this process never opens CUDA."""

    def __init__(self) -> None:
        self.running: tuple[BaseProcess, Connection] | None = None

    def do(self, work: Callable[[], Result]) -> Result:
        """Any failure comes back as a BenchError."""
        process, pipe = self.running = self.running or start()
        try:
            pipe.send(work)
            if not pipe.poll(PATIENCE_SECONDS):
                self.stop()
                raise Hang(f"no answer in {PATIENCE_SECONDS} s")
            result, is_sound = pipe.recv()
        except (EOFError, ConnectionError):
            self.stop()
            raise BenchError(f"the process ended with status {process.exitcode}") from None
        if not is_sound:
            self.stop()
        if isinstance(result, BenchError):
            raise result
        return cast(Result, result)

    def stop(self) -> None:
        if self.running is not None:
            (process, pipe), self.running = self.running, None
            process.kill()
            process.join()
            pipe.close()


def start() -> tuple[BaseProcess, Connection]:
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    process = context.Process(target=serve, args=(theirs, ours), daemon=True)
    process.start()
    theirs.close()
    return process, ours


def serve(pipe: Connection, parents_end: Connection) -> None:
    # With this closed, the pipe ends when the parent does.
    parents_end.close()
    while True:
        try:
            work = pipe.recv()
        except (EOFError, KeyboardInterrupt):
            return
        try:
            pipe.send((work(), True))
        except BenchError as error:
            pipe.send((error, is_cuda_sound()))
        except Exception as error:  # noqa: BLE001 - however a peer fails, the run goes on
            first_line = str(error).partition("\n")[0]
            pipe.send((BenchError(f"{type(error).__name__}: {first_line}"), False))


def is_cuda_sound() -> bool:
    """Waiting for the card fails after a fault, and in a capture that was left open."""
    if not torch.cuda.is_initialized():
        return False
    try:
        torch.cuda.synchronize()
    except RuntimeError:
        return False
    return True
