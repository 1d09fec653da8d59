"""S3 addresses, and the one AWS configuration that every library's client is given."""

import os
import re
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import Any

from latechunk_assets.errors import UsageError, needs_extra

SCHEME = "s3://"
_AWS_HOST = re.compile(r"\.amazonaws\.com(\.cn)?/?$")
# botocore renews temporary credentials that have under ten minutes left.
_CREDENTIALS_LAST = timedelta(minutes=9)


@dataclass(frozen=True, slots=True)
class S3Url:
    bucket: str
    key: str

    @classmethod
    def parse(cls, url: str) -> "S3Url":
        bucket, _, key = url[len(SCHEME) :].partition("/")
        # The message must not repeat a URL that may hold a secret.
        if not bucket or ":" in bucket or "@" in bucket:
            raise UsageError(
                "Write an S3 address as s3://bucket/folder. Credentials come from AWS's "
                "environment variables or files, never from the address."
            )
        return cls(bucket, key.strip("/"))

    def __str__(self) -> str:
        return f"{SCHEME}{self.bucket}/{self.key}".rstrip("/")

    def __truediv__(self, name: str) -> "S3Url":
        return S3Url(self.bucket, f"{self.key}/{name}" if self.key else name)


class Aws:
    """boto3 finds the endpoint, the region and the credentials, as AWS's own tools would."""

    def __init__(self) -> None:
        with needs_extra("s3"):
            import boto3
            from botocore.exceptions import BotoCoreError
        try:
            self._session = boto3.Session(region_name=os.environ.get("AWS_REGION"))
            if self._session.get_credentials() is None:
                raise UsageError(
                    "No AWS credentials were found. Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and "
                    "AWS_SECRET_ACCESS_KEY."
                )
            self.client: Any = self._session.client("s3")
        except (BotoCoreError, ValueError) as error:
            raise UsageError(f"The AWS settings cannot be used: {error}. Correct them.") from None

    def bucket(self, name: str) -> "Bucket":
        """boto3 follows AWS to a bucket's own region. The other libraries have to be told it."""
        client = self.client
        if _AWS_HOST.search(client.meta.endpoint_url) and (region := self._region_of(name)):
            client = self._session.client("s3", region_name=region)
        region = client.meta.region_name.replace("aws-global", "us-east-1")
        return Bucket(name, client.meta.endpoint_url, region, self._session)

    def _region_of(self, bucket: str) -> str | None:
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            reply = self.client.head_bucket(Bucket=bucket)
        except ClientError as refusal:  # That names the region too.
            reply = refusal.response
        except BotoCoreError:  # The next request will meet the same fault, and report it.
            return None
        region: str | None = reply["ResponseMetadata"]["HTTPHeaders"].get("x-amz-bucket-region")
        return region


@dataclass(frozen=True, slots=True)
class Bucket:
    name: str
    endpoint: str
    region: str
    session: Any

    def object_store(self) -> Any:
        from obstore.auth.boto3 import Boto3CredentialProvider
        from obstore.store import S3Store

        return S3Store(
            self.name,
            endpoint=self.endpoint,
            region=self.region,
            client_options={"allow_http": True},
            credential_provider=Boto3CredentialProvider(self.session, ttl=_CREDENTIALS_LAST),
        )

    def arrow_filesystem(self) -> Any:
        from pyarrow.fs import S3FileSystem

        return S3FileSystem(endpoint_override=self.endpoint, region=self.region)

    def lance_options(self) -> dict[str, str]:
        return {"aws_endpoint": self.endpoint, "aws_region": self.region, "allow_http": "true"}


aws = cache(Aws)
