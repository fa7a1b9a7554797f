"""A Jupyter server extension that saves an explorer as its picture.

A saved widget has no kernel behind it, so JupyterLab would show "model not found" in its place.
"""

from typing import Any

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
HAS_FALLBACK = "lessonlib_fallback"


def keep_fallbacks(notebook: dict[str, Any]) -> None:
    """Drop a lesson's live widgets, download bars included. Other notebooks are left alone."""
    outputs = [output for cell in notebook.get("cells", []) for output in cell.get("outputs", [])]
    handed_out = "lessonlib" in notebook.get("metadata", {})
    if handed_out or any(output.get("metadata", {}).get(HAS_FALLBACK) for output in outputs):
        for output in outputs:
            output.get("data", {}).pop(WIDGET_VIEW, None)


def _before_save(model: dict[str, Any], **_: Any) -> None:
    if model.get("type") == "notebook" and model.get("content"):
        keep_fallbacks(model["content"])


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    server.contents_manager.register_pre_save_hook(_before_save)
