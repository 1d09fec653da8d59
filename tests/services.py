"""Real servers for tests, each on free loopback ports with its data in a temporary folder.

`make programs` installs them. They are stopped, and their data deleted, when the block ends.
"""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from obstore.exceptions import BaseError
from obstore.store import S3Store

PROGRAMS = Path(__file__).parent.parent / ".programs"
HOST = "127.0.0.1"
AS_NOBODY = {"user": "nobody", "group": 65534, "extra_groups": []}
SECONDS_TO_START = 90
SECONDS_TO_STOP = 10
# A new SeaweedFS takes a first write or two, then stalls the rest until this time has passed.
SECONDS_OF_WARM_UP = 15


@dataclass(frozen=True)
class S3:
    endpoint: str
    access_key: str
    secret_key: str
    bucket: str

    @property
    def environment(self):
        """What leads an AWS client to this server, and to no other address."""
        return {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": self.access_key,
            "AWS_SECRET_ACCESS_KEY": self.secret_key,
            "AWS_REGION": "us-east-1",
            "AWS_ALLOW_HTTP": "true",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def store(self, **options):
        return S3Store(
            self.bucket,
            endpoint=self.endpoint,
            access_key_id=self.access_key,
            secret_access_key=self.secret_key,
            client_options={"allow_http": True},
            **options,
        )


@contextmanager
def postgres():
    """Yields the URL, with a password, of a superuser's database. pgvector is available in it."""
    (port,), password = free_ports(1), secrets.token_hex(8)
    with _scratch("postgres") as folder:
        (folder / "password").write_text(password)
        programs, account = PROGRAMS, {}
        if os.geteuid() == 0:  # PostgreSQL refuses root.
            programs, account = _programs_for_nobody(folder), AS_NOBODY | {"cwd": folder}
            shutil.chown(folder, "nobody")
        data = ["-D", folder / "data"]
        login = ["-U", "postgres", "--auth=scram-sha-256", f"--pwfile={folder / 'password'}"]
        create = [_program("initdb", programs), *data, *login, "-E", "UTF8", "--no-locale"]
        subprocess.run([*create, "--no-sync"], check=True, stdout=subprocess.DEVNULL, **account)
        address = ["-h", HOST, "-p", str(port)]
        command = [_program("postgres", programs), *data, *address, "-k", "", "-F"]
        is_ready = _succeeds(_program("pg_isready"), *address)
        # Killed outright, it would leave its children and its shared memory behind.
        with _running(command, folder, is_ready, stop=signal.SIGQUIT, **account):
            yield f"postgresql://postgres:{password}@{HOST}:{port}/postgres"


@contextmanager
def redis():
    """Yields the server's URL."""
    (port,) = free_ports(1)
    with _scratch("redis") as folder:
        command = [_program("redis-server"), "--bind", HOST, "--port", str(port), "--save", ""]
        is_ready = _succeeds(_program("redis-cli"), "-e", "-h", HOST, "-p", str(port), "ping")
        with _running(command, folder, is_ready, cwd=folder):
            yield f"redis://{HOST}:{port}/0"


@contextmanager
def s3():
    """Yields an `S3` with an empty bucket, on SeaweedFS, which honours conditional writes."""
    parts = ["master", "volume", "filer", "s3"]
    flags = [f"{part}.{port}" for part in parts for port in ("port", "port.grpc")]
    ports = dict(zip(flags, free_ports(len(flags)), strict=True))
    server = S3(f"http://{HOST}:{ports['s3.port']}", "latechunk", secrets.token_hex(16), "bucket")
    keys = {"accessKey": server.access_key, "secretKey": server.secret_key}
    identity = {"name": "tests", "credentials": [keys], "actions": ["Admin"]}

    def takes_writes():
        # An administrator's first write makes the bucket.
        with suppress(BaseError, OSError):
            store = server.store(retry_config={"max_retries": 0})
            store.put("ready", b"ready" * 1000)
            store.delete("ready")
            return True
        return False

    with _scratch("s3") as folder:
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        options = ports | {
            "dir": folder,
            "ip": HOST,
            "ip.bind": HOST,
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 256,
            "volume.max": 100,
            "volume.minFreeSpace": "100MiB",
            "filer.localSocket": folder / "filer.sock",
            "s3": "true",
            "s3.config": folder / "s3.json",
            "s3.localSocket": folder / "s3.sock",
            "s3.port.iceberg": 0,
        }
        command = [_program("weed"), "server", *(f"-{key}={it}" for key, it in options.items())]
        try:
            with _running(command, folder, takes_writes, cwd=folder, env={"TMPDIR": folder}):
                time.sleep(SECONDS_OF_WARM_UP)
                yield server
        finally:
            # No option moves these sockets.
            for part in parts:
                name = f"seaweedfs-{part}-grpc-{ports[f'{part}.port.grpc']}.sock"
                Path("/tmp", name).unlink(missing_ok=True)


def free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]


def _program(name, programs=PROGRAMS):
    path = programs / "bin" / name
    assert path.exists(), f"{name} is not installed. Run `make programs`."
    return path


def _programs_for_nobody(folder):
    """A checkout may be closed to other accounts, and a plain copy would still look into it."""
    if subprocess.run(["test", "-x", _program("postgres")], **AS_NOBODY).returncode == 0:
        return PROGRAMS
    clone = ["--yes", "--quiet", "--offline", "--clone", PROGRAMS, "--prefix", folder / "programs"]
    subprocess.run(["micromamba", "create", *clone], check=True)
    return folder / "programs"


@contextmanager
def _scratch(name):
    with tempfile.TemporaryDirectory(prefix=f"latechunk-{name}-") as folder:
        yield Path(folder)


def _succeeds(*command):
    return lambda: subprocess.run(command, capture_output=True).returncode == 0


@contextmanager
def _running(command, folder, is_ready, stop=signal.SIGKILL, **options):
    log = folder / "server.log"
    with log.open("wb") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, **options)
    try:
        deadline = time.monotonic() + SECONDS_TO_START
        while not is_ready():
            is_starting = process.poll() is None and time.monotonic() < deadline
            assert is_starting, f"{command[0].name} did not start:\n{log.read_text()[-4000:]}"
            time.sleep(0.1)
        yield
    finally:
        process.send_signal(stop)
        with suppress(subprocess.TimeoutExpired):
            process.wait(SECONDS_TO_STOP)
        process.kill()
        process.wait()
