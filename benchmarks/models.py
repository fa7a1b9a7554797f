"""Pretrained models beside transformers on the CPU, both in float32 and from the same files."""

from benchmarks.measuring import cold, side_by_side
from lessonlib.models import names, pretrained


def our_first_answer(name, folder):
    from lessonlib.models import pretrained

    model, text = pretrained.load(name), "Can an employee carry forward unused leave?"
    model.generate(text, 1) if model.config.causal else model.embed([text])


def their_first_answer(name, folder):
    import torch
    from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer

    text = "Can an employee carry forward unused leave?"
    batch = AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt")
    kind = AutoModel if "MiniLM" in name else AutoModelForCausalLM
    with torch.inference_mode():
        kind.from_pretrained(folder, dtype="float32")(**batch)


def our_generation(name, folder):
    import time

    from lessonlib.models import pretrained

    model, prompt = pretrained.load(name), "The employee submitted the invoice because"
    model.generate(prompt, 4)
    started = time.perf_counter()
    count = len(list(model.stream(prompt, 64)))
    return {"speed": count / (time.perf_counter() - started)}


def their_generation(name, folder):
    import time

    from transformers import AutoModelForCausalLM, AutoTokenizer

    model = AutoModelForCausalLM.from_pretrained(folder, dtype="float32")
    prompt = "The employee submitted the invoice because"
    batch = AutoTokenizer.from_pretrained(folder)(prompt, return_tensors="pt")
    model.generate(**batch, max_new_tokens=4, do_sample=False)
    started = time.perf_counter()
    tokens = model.generate(**batch, max_new_tokens=64, do_sample=False)
    count = tokens.shape[1] - batch["input_ids"].shape[1]
    return {"speed": count / (time.perf_counter() - started)}


def our_encoding(folder, texts):
    import time

    from lessonlib.models import pretrained

    model = pretrained.load(folder)
    model.embed(["warm up"])
    started = time.perf_counter()
    model.embed(texts)
    return {"speed": len(texts) / (time.perf_counter() - started)}


def their_encoding(folder, texts):
    """As sentence-transformers does it: sorted by length, 32 at a time, cut at 256 tokens."""
    import time

    import torch
    from transformers import AutoModel, AutoTokenizer

    model, tokenizer = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    with torch.inference_mode():
        model(**tokenizer("warm up", return_tensors="pt"))
        started, texts = time.perf_counter(), sorted(texts, key=len)
        for start in range(0, len(texts), 32):
            some = texts[start : start + 32]
            batch = tokenizer(
                some, padding=True, truncation=True, max_length=256, return_tensors="pt"
            )
            total = (model(**batch)[0] * batch["attention_mask"][..., None]).sum(1)
            torch.nn.functional.normalize(total)
    return {"speed": len(texts) / (time.perf_counter() - started)}


def measure():
    folders = {
        name: str(pretrained.load(name).folder)
        for name in (names.ENCODER, names.GPT2, names.WRITER)
    }
    for name, folder in folders.items():
        short = name.partition("/")[2]
        results = (cold(first, name, folder) for first in (our_first_answer, their_first_answer))
        yield from side_by_side(
            f"{short}, first answer", *results, "transformers", seconds="s", megabytes="MB"
        )
        if name != names.ENCODER:
            results = (
                cold(generate, name, folder) for generate in (our_generation, their_generation)
            )
            yield from side_by_side(
                f"{short}, generating", *results, "transformers", speed="tokens/s"
            )
    yield from measure_encoding()


def measure_encoding():
    from lessonlib import data

    folder, handbook = str(pretrained.load(names.ENCODER).folder), data.handbook()
    passages = [passage.text for passage in handbook.passages]
    bulk = {
        "questions": [q.text for part in handbook[1:] for q in part],
        "long passages": [" ".join(passages[n : n + 1 + n % 7]) for n in range(len(passages))],
    }
    for kind, texts in bulk.items():
        results = (cold(encode, folder, texts) for encode in (our_encoding, their_encoding))
        yield from side_by_side(
            f"MiniLM, {len(texts)} {kind}", *results, "transformers", speed="texts/s"
        )
