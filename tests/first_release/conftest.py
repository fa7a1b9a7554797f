"""The first release's lessons and sheets, without their outputs. Never edit or run them."""

collect_ignore_glob = ["*.ipynb"]
