"""The pretrained models that the course uses, by their Hugging Face names."""

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
GPT2 = "distilbert/distilgpt2"
WRITER = "HuggingFaceTB/SmolLM2-135M-Instruct"
COURSE_MODELS = [ENCODER, RERANKER, GPT2, WRITER]
