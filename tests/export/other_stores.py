"""The stores that tests export to, seen as an application sees them: through their own clients."""

import asyncio
import json
import threading
import uuid
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import asyncpg
from pgvector.asyncpg import register_vector
from qdrant_client import QdrantClient, models

from latechunk_assets.export import pgvector, qdrant


class Store:
    def export(self, site, *options):
        return site.json("export", self.kind, self.target, "--name", self.name, *options)

    def refusal(self, site, status=1):
        result = site.run("export", self.kind, self.target, "--name", self.name, status=status)
        assert result.stderr.count("\n") == 1
        return result.stderr

    def rows(self):
        return sorted(self._rows(), key=lambda row: (row["doc_id"], row["start"]))


class Postgres(Store):
    kind, adapter = "pgvector", pgvector.Table

    def __init__(self, url):
        self.target, self.name = url, f'Odd "{uuid.uuid4().hex[:8]}"; {{é}} $1 --'
        self.table = '"' + self.name.replace('"', '""') + '"'
        self.sql("CREATE EXTENSION IF NOT EXISTS vector", vectors=False)

    def sql(self, statement, *parameters, vectors=True):
        async def fetch():
            connection = await asyncpg.connect(self.target)
            try:
                if vectors:
                    await register_vector(connection)
                return [dict(row) for row in await connection.fetch(statement, *parameters)]
            finally:
                await connection.close()

        return asyncio.run(fetch())

    def _rows(self):
        rows = self.sql(f"SELECT * FROM {self.table}")
        return [row | {"vector": row["vector"].to_list()} for row in rows]

    def nearest(self, vector):
        query = f"SELECT chunk_id, 1 - (vector <=> $1) AS score FROM {self.table}"
        rows = self.sql(f"{query} ORDER BY vector <=> $1 LIMIT 10", vector)
        return {row["chunk_id"]: row["score"] for row in rows}

    def make_foreign(self):
        self.sql(f"CREATE TABLE {self.table} (doc_id text, start int, vector vector(2))")
        self.sql(f"COMMENT ON TABLE {self.table} IS 'Orders'")
        self.sql(f"INSERT INTO {self.table} VALUES ('theirs', 0, '[1, 0]')")


class Qdrant(Store):
    kind, adapter, name = "qdrant", qdrant.Collection, "my-chunks"

    def __init__(self, folder):
        self.target = str(folder)

    def client(self):
        return closing(QdrantClient(path=self.target, cloud_inference=False))

    def _rows(self):
        with self.client() as client:
            points, _ = client.scroll(self.name, limit=10_000, with_vectors=True)
        return [point.payload | {"vector": point.vector} for point in points]

    def nearest(self, vector):
        with self.client() as client:
            points = client.query_points(self.name, vector.tolist(), limit=10).points
        return {point.payload["chunk_id"]: point.score for point in points}

    def make_foreign(self):
        with self.client() as client:
            client.create_collection(self.name, models.VectorParams(size=32, distance="Cosine"))
        self.add_foreign_point()

    def add_foreign_point(self):
        payload = {"doc_id": "theirs", "start": 0}
        with self.client() as client:
            client.upsert(self.name, [models.PointStruct(id=1, vector=[1] * 32, payload=payload)])


@contextmanager
def http_server(answer):
    """Yields a loopback URL, where `answer(method, path, headers, body)` gives status and JSON."""

    class Handler(BaseHTTPRequestHandler):
        def reply(self):
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            status, reply = answer(self.command, self.path, self.headers, json.loads(body or "{}"))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        do_GET = do_PUT = do_POST = do_DELETE = reply

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
