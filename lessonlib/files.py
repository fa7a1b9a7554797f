"""Replace a learner's file without ever leaving half of one."""

import os
import shutil
from pathlib import Path


def write_whole(path: Path, content: bytes) -> None:
    """All of it or none of it, even if the power fails."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
