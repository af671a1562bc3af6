"""A store in a bucket of an S3-compatible service."""

import errno
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import obstore
from obstore import store as clients
from obstore.exceptions import BaseError

from towerwatch_server.blobs.outages import Outages
from towerwatch_server.blobs.places import Bucket, S3Access, require_explicit
from towerwatch_server.blobs.store import BLOCK, LABEL, path_of
from towerwatch_server.errors import StartupError, TooLargeError

if TYPE_CHECKING:
    from obstore import GetResult
    from obstore.store import ClientConfig, S3Credential

MOST_PARTS = 10_000
PART_BYTES = 8 << 20
"""S3 takes none under 5 MiB, but for a file's last."""
UNSIZED_PART_BYTES = 16 << 20
"""The client cannot let parts grow, so this bounds a file whose size is not known beforehand."""
_PARTS_AT_ONCE = 2

READ_SECONDS = 5.0
"""Of silence. A whole download may take as long as its reader likes."""
_WRITE_SECONDS = 60.0
"""For a part to go up and be answered."""


def part_bytes(size: int | None) -> int:
    if size is None:
        return UNSIZED_PART_BYTES
    return max(PART_BYTES, -(-size // (MOST_PARTS * BLOCK)) * BLOCK)


class S3Writer:
    """A file that is smaller than a part goes up in one request, at the commit."""

    def __init__(self, client: clients.S3Store, outages: Outages, path: str, part: int) -> None:
        self._outages, self._most, self._written = outages, part * MOST_PARTS, 0
        self._file = obstore.open_writer(
            client, path, buffer_size=part, max_concurrency=_PARTS_AT_ONCE
        )

    def write(self, data: bytes) -> None:
        self._written += len(data)
        if self._written > self._most:
            raise TooLargeError(
                f"A file of more than {self._most:,} bytes must be sent with its Content-Length."
            )
        with self._outages.continuing():
            self._file.write(data)

    def commit(self) -> None:
        with self._outages.continuing():
            self._file.close()

    def abort(self) -> None:
        # Leaving with an error is the client's only way to abort a multipart upload.
        with suppress(BaseError, OSError):
            self._file.__exit__(InterruptedError, None, None)


class S3Store:
    reads_at_once = 16
    most_unsized_bytes: int | None = MOST_PARTS * UNSIZED_PART_BYTES

    def __init__(self, bucket: Bucket, access: S3Access | None) -> None:
        access = require_explicit(access)
        self._place = f"{bucket} at {access.endpoint}"
        self._reads = _client(bucket, access, READ_SECONDS)
        self._writes = _client(bucket, access, _WRITE_SECONDS)
        self._outages = Outages(self._place)

    def __str__(self) -> str:
        return self._place

    def create(self, key: str, size: int | None = None) -> S3Writer:
        if self._outages.cause:  # Find out now, and not when the whole file has been received.
            self.read_label()
        return S3Writer(self._writes, self._outages, path_of(key), part_bytes(size))

    def read(self, key: str, size: int, start: int, end: int) -> Iterator[bytes]:
        reply = self._get(key, size, start, end)
        return iter(()) if reply is None else self._blocks(reply)

    def read_at_once(self, key: str, size: int, start: int, end: int) -> bytes:
        reply = self._get(key, size, start, end)
        with self._outages.continuing():
            return b"" if reply is None else bytes(reply.bytes())

    def delete(self, key: str) -> None:
        with suppress(FileNotFoundError), self._outages.beginning():
            self._reads.delete(path_of(key))

    def all_keys(self) -> Iterator[str]:
        with self._outages.continuing():
            for page in self._reads.list():
                paths = (file["path"].split("/") for file in page)
                yield from (path[1] for path in paths if len(path) == 2 and len(path[0]) == 2)

    def read_label(self) -> bytes | None:
        with suppress(FileNotFoundError), self._outages.beginning():
            return bytes(self._reads.get(LABEL).bytes())
        return None

    def write_label(self, label: bytes) -> None:
        with self._outages.continuing():
            self._writes.put(LABEL, label)

    def _get(self, key: str, size: int, start: int, end: int) -> "GetResult | None":
        """One request, whose reply also has the file's size. S3 has no empty range."""
        end = min(end, size)
        with self._outages.beginning():
            if start < end:
                reply = self._reads.get(path_of(key), options={"range": (start, end)})
                found = reply.meta
            else:
                reply, found = None, self._reads.head(path_of(key))
        if found["size"] != size:
            raise FileNotFoundError(errno.ENOENT, "A file has the wrong size", key)
        return reply

    def _blocks(self, reply: "GetResult") -> Iterator[bytes]:
        with self._outages.continuing():
            yield from map(bytes, reply.stream(BLOCK))


def _client(bucket: Bucket, access: S3Access, patience: float) -> clients.S3Store:
    keys: S3Credential = {
        "access_key_id": access.key_id,
        "secret_access_key": access.secret,
        "token": access.session_token or None,
        "expires_at": None,
    }
    options: ClientConfig = {
        "allow_http": access.endpoint.startswith("http://"),
        "read_timeout": timedelta(seconds=patience),
        "timeout": timedelta(days=7),
    }
    try:
        if access.ca_bundle:
            options["root_certificate"] = Path(access.ca_bundle).read_bytes()
        return clients.S3Store(
            bucket.name,
            prefix=bucket.prefix or None,
            # The client reads the environment too, where this name would outrank `endpoint`.
            aws_endpoint_url_s3=access.endpoint,
            region=access.region,
            # Unlike keys given as settings, this leaves it no other source to turn to or mix in.
            credential_provider=lambda: keys,
            virtual_hosted_style_request=False,
            disable_bulk_delete=True,  # Not every service has it.
            client_options=options,
            # Few, since whoever gets a 503 tries again, and holds no thread meanwhile.
            retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=patience)},
        )
    except OSError as error:
        raise StartupError(f"Cannot read AWS_CA_BUNDLE: {error.strerror}.") from error
    except (BaseError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise StartupError(f"AWS_CA_BUNDLE or another AWS_ variable is wrong: {cause}") from None
