import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Endpoint(ThreadingHTTPServer):
    """Speaks OpenAI's chat completions. `answer` gives a reply's text, or an error's status."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.keys = [], set()
        self.answer = lambda prompt: "What is this about?"

    @property
    def prompts(self):
        return [request["messages"][0]["content"] for request in self.requests]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.keys.add(key := self.headers["Authorization"])
        answer = self.server.answer(request["messages"][0]["content"])
        if isinstance(answer, int):
            status, body = answer, {"error": {"message": f"Not now, {key}"}}
        elif isinstance(answer, dict):
            status, body = 200, answer
        else:
            usage = {"prompt_tokens": 100, "completion_tokens": 7}
            status, body = 200, {"choices": [{"message": {"content": answer}}], "usage": usage}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def endpoint(site, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "a-test-key")
    with Endpoint() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        site.set(llm={"url": server.url, "model": "stand-in"})
        yield server
        server.shutdown()
