"""`assistant.fit` beside scikit-learn. Both times include making the same sparse features."""

from benchmarks.measuring import cold, side_by_side


def fit_and_score(dataset, solver):
    import time

    from lessonlib import assistant
    from lessonlib.assistant.encoder import Encoder
    from lessonlib.data import public
    from lessonlib.nn.metrics import indicators, precision_recall_f1

    (texts, labels), validation, test = getattr(public, dataset)()
    if tagged := dataset == "nlupp":
        texts, labels = texts + validation.texts, labels + validation.labels
    classes = sorted({tag for tags in labels + test.labels for tag in (tags if tagged else [tags])})
    if solver == "ours":
        started = time.perf_counter()
        head = assistant.fit(texts, labels)
        seconds, said = time.perf_counter() - started, indicators(head.predict(test.texts), classes)
    else:
        from sklearn.linear_model import LogisticRegression
        from sklearn.multiclass import OneVsRestClassifier
        from sklearn.svm import LinearSVC

        started, encoder = time.perf_counter(), Encoder()
        head = LinearSVC() if solver == "LinearSVC" else LogisticRegression(C=20, max_iter=500)
        head = OneVsRestClassifier(head) if tagged else head
        head.fit(encoder.learn(texts), indicators(labels, classes) if tagged else labels)
        seconds, said = time.perf_counter() - started, head.predict(encoder(test.texts))
        said = said if tagged else indicators(said, classes)
    # With one label per text, micro-F1 is the accuracy.
    score = precision_recall_f1(said, indicators(test.labels, classes)).f1
    return {"fitting": seconds, "micro-F1" if tagged else "accuracy": 100 * float(score)}


def measure():
    for dataset, score in (("clinc150", "accuracy"), ("nlupp", "micro-F1")):
        ours = cold(fit_and_score, dataset, "ours")
        for solver in ("LogisticRegression", "LinearSVC"):
            theirs = cold(fit_and_score, dataset, solver, repeats=1)
            measures = {"fitting": "s", "megabytes": "MB", score: "%"}
            yield from side_by_side(f"{dataset}, words", ours, theirs, solver, **measures)
