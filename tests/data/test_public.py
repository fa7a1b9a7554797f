import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from lessonlib import data
from lessonlib.data import public

NAME = "xquad/xquad.en.json"
PARAGRAPHS = [{"context": f"Text {n}.", "qas": [{"question": f"Which {n}?"}]} for n in range(7)]
BODY = json.dumps({"data": [{"title": "An_article", "paragraphs": PARAGRAPHS}]}).encode()


@pytest.fixture
def server(tmp_path, monkeypatch):
    class Publisher(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests += 1
            self.send_response(self.server.status)
            self.send_header("Content-Length", str(len(BODY)))
            self.end_headers()
            self.wfile.write(self.server.body)

    with HTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.requests, server.status, server.body = 0, 200, BODY
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("LESSONLIB_DATA", str(tmp_path))
        monkeypatch.setitem(public.SOURCES, "xquad", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setitem(public.HASHES, NAME, hashlib.sha256(BODY).hexdigest())
        yield server
        server.shutdown()


def test_a_download_is_made_once(server):
    assert len(public.xquad().passages) == 7
    corpus = data.corpus("public")
    assert server.requests == 1
    assert [p.text for p in corpus.passages] == [f"Text {n}." for n in range(1, 6)]
    assert [(q.text, q.passage) for q in corpus.validation] == [("Which 1?", 0), ("Which 6?", None)]


@pytest.mark.parametrize(
    ("status", "body", "words"),
    [
        (200, BODY[:20], "Could not download"),
        (200, BODY[::-1], "corrupt"),
        (404, BODY, "Could not"),
    ],
    ids=["cut off", "corrupt", "missing"],
)
def test_a_bad_download_is_explained_and_not_kept(server, tmp_path, status, body, words):
    server.status, server.body = status, body
    with pytest.raises(OSError, match=words):
        public.fetch(NAME)
    assert not any(path.is_file() for path in tmp_path.rglob("*"))
    server.status, server.body = 200, BODY
    assert public.fetch(NAME).read_bytes() == BODY


def test_a_damaged_cache_is_fetched_again(server):
    public.fetch(NAME).write_text("damaged")
    assert public.fetch(NAME).read_bytes() == BODY
