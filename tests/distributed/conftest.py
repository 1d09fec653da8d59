import pytest
import services
from cluster import BucketSite, fresh_services


@pytest.fixture(scope="package")
def s3():
    with services.s3() as server, pytest.MonkeyPatch.context() as patch:
        for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN", "AWS_ENDPOINT_URL_S3"):
            patch.delenv(name, raising=False)
        for name, value in server.environment.items():
            patch.setenv(name, value)
        patch.delenv("AWS_ALLOW_HTTP")
        yield server


@pytest.fixture(scope="package")
def servers():
    with services.postgres() as postgres, services.redis() as redis:
        yield postgres, redis


@pytest.fixture
def site(tmp_path, tiny_model, s3):
    return BucketSite(tmp_path / "project", tiny_model, s3.bucket)


@pytest.fixture
def cluster(site, servers, monkeypatch):
    for name, url in fresh_services(*servers).items():
        monkeypatch.setenv(name, url)
    site.set(workers={"enabled": True}, state={"shards": 3})
    return site
