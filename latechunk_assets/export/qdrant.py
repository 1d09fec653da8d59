"""A Qdrant collection as a destination: on a server, or in a folder of the local mode."""

import os
import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress

from qdrant_client import QdrantClient, models
from qdrant_client.common.client_exceptions import QdrantException
from qdrant_client.http.exceptions import ApiException, UnexpectedResponse

from latechunk_assets.errors import LatechunkError, UsageError, first_line
from latechunk_assets.export.files import plain_name
from latechunk_assets.export.inventory import ENTRY_FIELDS
from latechunk_assets.export.stores import is_folder
from latechunk_assets.store.tables import Row

KEY_VARIABLE = "QDRANT_API_KEY"
SECONDS_TO_ANSWER = 120
ENTRIES_AT_ONCE = 10_000


@contextmanager
def open_destination(location: str, name: str) -> Iterator["Collection"]:
    name, key = plain_name(name), os.environ.get(KEY_VARIABLE, "").strip()
    with closing(
        _local_client(location) if is_folder(location) else _client(location, key)
    ) as client:
        try:
            yield Collection(client, name)
        except (ApiException, QdrantException) as error:
            cause = _cause(error).replace(key, "***") if key else _cause(error)
            raise LatechunkError(
                f"The export to Qdrant failed: {cause}. "
                f"Check the URL and {KEY_VARIABLE}, and export again."
            ) from None


def _client(url: str, key: str) -> QdrantClient:
    # The libraries' own errors would quote the key, or a URL with one in it.
    if not re.fullmatch("[!-~]*", key):
        raise UsageError(f"{KEY_VARIABLE} has characters that no key has. Set it again.")
    if re.fullmatch(r"https?://[^@?#\s]+", url):
        with suppress(ValueError):
            return QdrantClient(
                url=url.rstrip("/"),
                port=443 if url.startswith("https") else 6333,  # Unless the URL has one.
                api_key=key or None,
                timeout=SECONDS_TO_ANSWER,
                cloud_inference=False,
                check_compatibility=False,
            )
    raise UsageError(
        f"That is not a Qdrant URL. Write https://HOST:PORT, and put a key in {KEY_VARIABLE}."
    )


def _local_client(folder: str) -> QdrantClient:
    try:
        return QdrantClient(path=folder)
    except RuntimeError:
        raise LatechunkError(f"Another Qdrant client has {folder} open. Close it first.") from None


def _cause(error: Exception) -> str:
    cause = str(error)
    if isinstance(error, UnexpectedResponse):
        cause = f"{error.status_code} {error.reason_phrase}"
        with suppress(ValueError, LookupError, TypeError):
            cause = error.structured()["status"]["error"]
    return first_line(cause).rstrip(".")


class Collection:
    def __init__(self, client: QdrantClient, name: str) -> None:
        self._client, self._name = client, name
        self.label = f'collection "{name}"'

    def exists(self) -> bool:
        return self._client.collection_exists(self._name)

    def note(self) -> object:
        return self._client.get_collection(self._name).config.metadata

    def create(self, dimensions: int, note: dict[str, object]) -> None:
        vectors = models.VectorParams(size=dimensions, distance=models.Distance.COSINE)
        self._client.create_collection(self._name, vectors, metadata=note)
        if not self.note():
            self._client.delete_collection(self._name)
            raise LatechunkError(
                "This Qdrant keeps no metadata with a collection, so it cannot record the model. "
                "Upgrade it to 1.16 or later."
            )

    def upgrade(self) -> None:
        """A point takes any fields."""

    def entries(self) -> Iterator[Sequence[str]]:
        offset = None
        while True:
            points, offset = self._client.scroll(
                self._name, limit=ENTRIES_AT_ONCE, offset=offset, with_payload=list(ENTRY_FIELDS)
            )
            for point in points:
                # Points that others have added are none of our business.
                with suppress(KeyError):
                    entry = [(point.payload or {})[field] for field in ENTRY_FIELDS]
                    if point.id == point_id(str(entry[0])):
                        yield entry
            if offset is None:
                return

    def upsert(self, rows: Sequence[Row]) -> None:
        points = models.Batch(
            ids=[point_id(row["chunk_id"]) for row in rows],
            vectors=[row["vector"].tolist() for row in rows],
            payloads=[{key: row[key] for key in row if key != "vector"} for row in rows],
        )
        self._client.upsert(self._name, points, wait=True)

    def delete(self, chunk_ids: Sequence[str]) -> None:
        self._client.delete(self._name, [point_id(each) for each in chunk_ids], wait=True)


def point_id(chunk_id: str) -> str:
    """Qdrant takes only numbers and UUIDs."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, chunk_id))
