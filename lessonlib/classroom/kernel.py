"""A Jupyter kernel for one submission: its own folder, a bare environment, and limits."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import NamedTuple, Self

import psutil
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager


class Limits(NamedTuple):
    seconds: float = 10  # for one cell
    megabytes: float = 2000


class KernelLost(Exception):
    """The code crashed the kernel or broke a limit. The kernel cannot be used again."""


class Kernel:
    def __init__(self, folder: Path, limits: Limits) -> None:
        self.folder, self.limits = folder, limits

    def __enter__(self) -> Self:
        environment = {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
            "OMP_NUM_THREADS": "1",
            "HF_HUB_OFFLINE": "1",
            **dict.fromkeys(["HOME", "USERPROFILE", "TMPDIR", "TEMP"], str(self.folder)),
            **{name: os.environ[name] for name in ["SYSTEMROOT"] if name in os.environ},  # Windows
        }
        self._manager = KernelManager(
            kernel_spec_manager=KernelSpecManager(
                kernel_dirs=[]
            ),  # so: this Python, with this checker
            connection_file=str(self.folder / "kernel.json"),
            transport="tcp" if os.name == "nt" else "ipc",
        )
        self._manager.start_kernel(
            cwd=self.folder,
            env=environment,
            extra_arguments=["--HistoryManager.enabled=False"],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self._process = psutil.Process(self._manager.provisioner.pid)  # type: ignore[union-attr]
        self._client = self._manager.client()
        self._client.start_channels(iopub=False, stdin=False, hb=False, control=False)
        return self

    def __exit__(self, *_: object) -> None:
        self._client.stop_channels()
        with suppress(psutil.Error):
            for child in self._process.children(recursive=True):
                child.kill()
        self._manager.shutdown_kernel(now=True)

    def run(self, code: str, seconds: float | None = None) -> str:
        """Returns the error that the code raised, if any."""
        allowed = seconds or self.limits.seconds
        deadline = time.monotonic() + allowed
        self._client.execute(code, silent=True, allow_stdin=False, stop_on_error=False)
        while True:
            with suppress(Empty):
                reply = self._client.get_shell_msg(timeout=0.05)["content"]
                if any(part.get("source") == "ask_exit" for part in reply.get("payload", [])):
                    raise KernelLost("It shut the kernel down.")
                return (
                    ""
                    if reply["status"] == "ok"
                    else f"{reply.get('ename')}: {reply.get('evalue')!s:.200}"
                )
            if not self._manager.is_alive():
                raise KernelLost("It crashed the kernel.")
            if time.monotonic() > deadline:
                raise KernelLost(f"It was stopped after {allowed:g} seconds.")
            if self._megabytes() > self.limits.megabytes:
                raise KernelLost(f"It used over {self.limits.megabytes:g} MB of memory.")

    def _megabytes(self) -> float:
        with suppress(psutil.Error):  # a process may end while it is being measured
            family = [self._process, *self._process.children(recursive=True)]
            return sum(process.memory_info().rss for process in family) / 1e6
        return 0
