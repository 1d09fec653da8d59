import pytest
from botocore.stub import Stubber

from latechunk_assets.buckets import Aws

IN_FRANKFURT = {"HTTPHeaders": {"x-amz-bucket-region": "eu-central-1"}}


@pytest.fixture(autouse=True)
def credentials_alone(monkeypatch, tmp_path):
    for name in ("PROFILE", "REGION", "DEFAULT_REGION", "ENDPOINT_URL", "ENDPOINT_URL_S3"):
        monkeypatch.delenv(f"AWS_{name}", raising=False)
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "none"))
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "key")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "secret")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


@pytest.mark.parametrize("may_list", [True, False])
def test_every_library_is_sent_to_the_buckets_own_region(may_list):
    aws = Aws()
    with Stubber(aws.client) as server:
        if may_list:
            server.add_response("head_bucket", {"ResponseMetadata": IN_FRANKFURT})
        else:
            server.add_client_error("head_bucket", "403", response_meta=IN_FRANKFURT)
        bucket = aws.bucket("ours")
    for options in (bucket.lance_options(), bucket.object_store().config):
        assert {"https://s3.eu-central-1.amazonaws.com", "eu-central-1"} <= set(options.values())


def test_another_server_is_not_asked(monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:9000")
    aws = Aws()
    with Stubber(aws.client):
        bucket = aws.bucket("ours")
    assert (bucket.endpoint, bucket.region) == ("http://127.0.0.1:9000", "us-east-1")
