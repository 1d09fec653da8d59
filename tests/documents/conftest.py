import pytest

from latechunk_assets.documents.reading import FileReader


@pytest.fixture(scope="session")
def shared_reader():
    with FileReader() as reader:
        yield reader


@pytest.fixture
def read_one(shared_reader, tmp_path):
    """The document in a file of this name and content."""

    def read_one(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return next(iter(list(shared_reader.read(tmp_path / name, name))), None)

    return read_one
