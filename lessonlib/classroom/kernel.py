"""Start, watch and stop the process that runs submissions."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from platformdirs import user_cache_path

FORKS = sys.platform == "linux"  # Windows cannot, and macOS's libraries do not survive it
SECONDS_TO_START = 600
SECONDS_WITHOUT_PULSE = 10  # on top of a cell's limit, for code that no interrupt reaches
INHERITED = ["SYSTEMROOT", "LD_LIBRARY_PATH", "LANG", "LC_ALL", "LESSONLIB_DATA"]


class Limits(NamedTuple):
    seconds: float = 10  # for one cell
    megabytes: float = 2000


class MachineFault(OSError):
    """Something that is no learner's doing, and so must not become a mark."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(f"{cause} No marks were written. {remedy}")


def _environment(home: Path) -> dict[str, str]:
    """The teacher's packages and downloads, and none of their other settings."""
    from huggingface_hub.constants import HF_HUB_CACHE

    from lessonlib.plots.style import font_cache

    return {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
        "PYTHONPATH": os.pathsep.join(str(Path(place).absolute()) for place in sys.path),
        "HF_HUB_CACHE": str(Path(HF_HUB_CACHE).absolute()),
        "LESSONLIB_DATA": str(user_cache_path("lessonlib")),
        "MPLCONFIGDIR": font_cache(),
        "MPLBACKEND": "agg",
        "LESSONLIB_PROGRESS": "off",
        **dict.fromkeys(["OMP_NUM_THREADS", "HF_HUB_OFFLINE", "PIP_NO_INDEX"], "1"),
        **dict.fromkeys(["HOME", "USERPROFILE", "TMPDIR", "TEMP"], str(home)),
        **{name: os.environ[name] for name in INHERITED if name in os.environ},
    }


class Kernel:
    """Runs one submission at a time, each in a process of its own. It starts when first needed."""

    def __init__(self, setup: str, home: Path, limits: Limits, cancelled: threading.Event) -> None:
        self.setup, self.home, self.limits, self.cancelled = setup, home, limits, cancelled
        self._process: psutil.Popen | None = None

    def _start(self) -> psutil.Popen:
        self.home.mkdir(exist_ok=True)
        ready, errors = self.home / "ready", self.home / "errors"
        ready.unlink(missing_ok=True)
        code = f"from lessonlib.classroom.recorder import serve; serve({self.setup!r}, {FORKS})"
        with errors.open("wb") as file:
            self._process = process = psutil.Popen(
                [sys.executable, "-c", code],
                cwd=self.home,
                env=_environment(self.home),
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=file,
                bufsize=0,
                start_new_session=True,  # Ctrl+C is for us, and must not look like a crash
            )
        deadline = time.monotonic() + SECONDS_TO_START
        while not ready.exists():
            self._pause()
            if process.poll() is not None or time.monotonic() > deadline:
                why = errors.read_text(errors="replace").splitlines() or ["it did not answer"]
                raise MachineFault(
                    f"The lesson's own set-up does not run on this machine ({why[-1]}).",
                    "`lessonlib doctor` finds what is missing.",
                )
        if (needed := self._megabytes()) > self.limits.megabytes:
            raise MachineFault(
                f"The lesson's own set-up takes {needed:.0f} MB.", "Raise --megabytes."
            )
        return process

    def run(self, folder: Path) -> str:
        """Run the job in a folder. Returns the limit that it broke, if it had to be killed."""
        process = self._process or self._start()
        process.stdin.write(json.dumps(str(folder)).encode() + b"\n")
        broken, pulse, heard, measured = "", 0.0, time.monotonic(), 0.0
        while not (broken or (folder / "ended").exists() or process.poll() is not None):
            self._pause()
            now = time.monotonic()
            if pulse != (pulse := (folder / "log.jsonl").stat().st_mtime):
                heard = now
            if now - heard > self.limits.seconds + SECONDS_WITHOUT_PULSE:
                broken = f"It was stopped after {self.limits.seconds:g} seconds."
            if now - measured > 0.05:
                measured = now
                if self._megabytes() > self.limits.megabytes:
                    broken = f"It used over {self.limits.megabytes:g} MB of memory."
        if broken or not FORKS or process.poll() is not None:
            self.stop()
        return broken

    def stop(self) -> None:
        for member in self._family():
            with suppress(psutil.Error):
                member.kill()
        if self._process:
            self._process.communicate()
        self._process = None

    def _pause(self) -> None:
        if self.cancelled.wait(0.01):
            raise InterruptedError

    def _family(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            return [self._process, *self._process.children(recursive=True)] if self._process else []
        return []

    def _megabytes(self) -> float:
        family = self._family()
        with suppress(psutil.Error):  # a process may end while it is being measured
            return sum(p.memory_info().rss for p in (FORKS and family[1:]) or family) / 1e6
        return 0
