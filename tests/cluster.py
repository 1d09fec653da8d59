"""Projects whose source and state are in S3, and workers that share no folder with them."""

import os
import signal
import subprocess
import sys
import uuid
from contextlib import closing, contextmanager, suppress

import psycopg2
import redis
import tomlkit
from support import Site, wait_for

from latechunk_assets.buckets import aws


class BucketSite(Site):
    """`docs` mirrors the source, so that one machine can index the same files."""

    def __init__(self, folder, model, bucket):
        super().__init__(folder, model)
        self.bucket, self.prefix = bucket, uuid.uuid4().hex
        root = f"s3://{bucket}/{self.prefix}"
        self.set(source={"path": f"{root}/docs"}, state={"path": f"{root}/state"})

    def write(self, name, text):
        super().write(name, text)
        self.upload(f"docs/{name}", text.encode())

    def upload(self, key, data):
        aws().client.put_object(Bucket=self.bucket, Key=f"{self.prefix}/{key}", Body=data)

    def remove(self, name):
        (self.docs / name).unlink()
        aws().client.delete_object(Bucket=self.bucket, Key=f"{self.prefix}/docs/{name}")

    def elsewhere(self, folder):
        """The same project on another machine."""
        other = Site(folder, "unset")
        other.settings = self.settings.copy()
        other.config.write_text(tomlkit.dumps(self.settings))
        return other

    def rebuilt(self, scratch):
        fresh = Site(scratch, "unset")
        shared = {
            name: it for name, it in self.settings.items() if name not in ("state", "workers")
        }
        fresh.set(**shared | {"source": {"path": str(self.docs)}})
        fresh.update()
        return fresh


def fresh_services(postgres_url, redis_url):
    """The environment for a project with an empty database and an empty queue."""
    name = f"project_{uuid.uuid4().hex}"
    with closing(psycopg2.connect(postgres_url)) as connection:
        connection.autocommit = True
        connection.cursor().execute(f"CREATE DATABASE {name}")
    redis.from_url(redis_url).flushdb()
    database = f"{postgres_url.rpartition('/')[0]}/{name}"
    return {"LATECHUNK_POSTGRES_URL": database, "LATECHUNK_REDIS_URL": redis_url}


def log_of(site):
    return (site.folder / "worker.log").read_text()


@contextmanager
def worker(site, *arguments, first="", prefix=()):
    """`latechunk worker` on one thread. `first` is Python to run as it starts."""
    (site.folder / "sitecustomize.py").write_text(first)
    command = [*prefix, sys.executable, "-m", "latechunk_assets", "worker", *arguments]
    with (site.folder / "worker.log").open("wb") as log:
        process = subprocess.Popen(
            command,
            cwd=site.folder,
            env=os.environ | {"OMP_NUM_THREADS": "1", "PYTHONPATH": str(site.folder)},
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        wait_for(lambda: process.poll() is not None or " ready." in log_of(site))
        assert process.poll() is None, log_of(site)
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
