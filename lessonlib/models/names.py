"""The pretrained models that the course uses, by their Hugging Face names."""

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
GPT2 = "distilbert/distilgpt2"
WRITER = "HuggingFaceTB/SmolLM2-135M-Instruct"

# The commits that the lessons were written with. A publisher's later upload changes nothing here.
REVISIONS = {
    ENCODER: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    RERANKER: "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    GPT2: "2290a62682d06624634c1f46a6ad5be0f47f38aa",
    WRITER: "12fd25f77366fa6b3b4b768ec3050bf629380bac",
}
COURSE_MODELS = list(REVISIONS)
