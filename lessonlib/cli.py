"""The `lessonlib` command."""

import argparse
from pathlib import Path

from lessonlib.classroom.lessons import copy_missing, open_lab


def _start(arguments: argparse.Namespace) -> None:
    folder = arguments.folder.expanduser().resolve()
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"{folder} is a file. Name a folder for your lessons.")
    copied = copy_missing(folder)
    print(f"Your lessons are in {folder} ({len(copied)} new, none overwritten).", flush=True)
    options = ["--no-browser"] if arguments.no_browser else []
    open_lab(folder, options + ([f"--port={arguments.port}"] if arguments.port else []))


def _fetch(arguments: argparse.Namespace) -> None:
    from lessonlib.data import public
    from lessonlib.models.pretrained import fetch_course_models

    for name, megabytes in fetch_course_models():
        print(f"Ready: {name} ({megabytes:.0f} MB)", flush=True)
    if arguments.data:
        for name in public.HASHES:
            public.fetch(name)
        print("Ready: CLINC150, NLU++ and XQuAD")


def _refresh(arguments: argparse.Namespace) -> None:
    from lessonlib.classroom.refresh import refresh

    for path in arguments.notebooks:
        print(f"Running {path}", flush=True)
        refresh(path)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="lessonlib", description="The activations course.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    start = commands.add_parser("start", help="copy missing lessons to DIR and open JupyterLab")
    start.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=Path("~/activation-lessons"),
        metavar="DIR",
        help="your own folder of lessons (default: %(default)s)",
    )
    start.add_argument("--port", type=int, help="default: 8888, or the next free one")
    start.add_argument("--no-browser", action="store_true", help="only print the address")
    start.set_defaults(run=_start)

    fetch = commands.add_parser("fetch", help="download the pretrained models before class")
    fetch.add_argument("--data", action="store_true", help="also the optional public data sets")
    fetch.set_defaults(run=_fetch)

    refresh = commands.add_parser("refresh", help="for authors: re-run notebooks and save outputs")
    refresh.add_argument("notebooks", nargs="+", type=Path, metavar="NOTEBOOK")
    refresh.set_defaults(run=_refresh)
    return parser


def main(argv: list[str] | None = None) -> None:
    parser = _parser()
    arguments = parser.parse_args(argv)
    try:
        arguments.run(arguments)
    except (OSError, ValueError) as error:
        parser.exit(1, f"lessonlib: {error}\n")
