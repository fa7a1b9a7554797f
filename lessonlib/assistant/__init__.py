"""A small assistant that works: heads on an encoder, retrieval, verification and abstention."""

from lessonlib.assistant.classifier import fit
from lessonlib.assistant.documents import from_documents
from lessonlib.assistant.evaluation import evaluate
from lessonlib.assistant.pipeline import Assistant
from lessonlib.assistant.retrieval import index

__all__ = ["Assistant", "evaluate", "fit", "from_documents", "index"]
