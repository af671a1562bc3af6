"""Fetch a model's weights from the Hugging Face hub, or from this machine's cache of it."""

import os
from http import HTTPStatus
from pathlib import Path

from towerwatch_worker.child.context import JobError, RetryableError

_FILE = "model.safetensors"
_WORTH_RETRYING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


def download(model: str) -> tuple[Path, str]:
    """The file, and the commit that it is from."""
    # The library reads these as it is imported, as it does HF_ENDPOINT, HF_HOME and HF_HUB_OFFLINE.
    os.environ |= {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
    import httpx2
    from huggingface_hub import constants, errors, hf_hub_download

    try:
        file = Path(hf_hub_download(model, _FILE))
    except errors.RemoteEntryNotFoundError as error:
        raise JobError(f"{model} has no {_FILE}, and no other file of a hub is read.") from error
    except errors.GatedRepoError as error:
        raise JobError(
            f"{model} is gated. Accept its terms, and give the worker an HF_TOKEN."
        ) from error
    except (errors.HFValidationError, errors.RepositoryNotFoundError) as error:
        raise JobError(f"The hub has no model {model}, or it is private.") from error
    except (errors.LocalEntryNotFoundError, errors.XetDownloadError, httpx2.HTTPError) as error:
        if constants.is_offline_mode():
            raise JobError(
                f"{model} is not in this worker's cache, and HF_HUB_OFFLINE forbids a download."
            ) from error
        cause = error.__cause__ if isinstance(error, errors.LocalEntryNotFoundError) else error
        if isinstance(cause, errors.HfHubHTTPError) and _is_final(cause.response.status_code):
            raise JobError(
                f"The hub has no model {model} for this worker: it answered "
                f"{cause.response.status_code}."
            ) from error
        raise RetryableError(
            f"The hub cannot be reached for {model} ({type(cause).__name__}). A worker without "
            "the internet needs a mirror in HF_ENDPOINT, or the weights as an upload."
        ) from error
    return file, file.parent.name  # The cache's layout is snapshots/COMMIT/FILE.


def _is_final(status: int) -> bool:
    return status < HTTPStatus.INTERNAL_SERVER_ERROR and status not in _WORTH_RETRYING
