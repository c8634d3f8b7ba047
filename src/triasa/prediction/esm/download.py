"""Downloading an encoder's files into the Hugging Face cache, without printing."""

import io
from pathlib import Path
from typing import Any

from triasa.core.arguments import ProgressCallback
from triasa.core.errors import InputError, summarise_error


def download_file(repository: str, revision: str, filename: str, progress: ProgressCallback) -> Path:
    """Return the cached path of a file. `progress` receives byte counts, and only during a download."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
    from huggingface_hub.utils import logging
    from tqdm import tqdm

    if isinstance(cached_path := try_to_load_from_cache(repository, filename, revision=revision), str):
        return Path(cached_path)

    class ProgressAdapter(tqdm):
        """Forwards byte counts to `progress`. Of the two bars of a Xet download, the larger counts."""

        reported_byte_count = 0

        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"file": io.StringIO(), "disable": False, "position": 0})
            self.file_size = self.total
            self.update(0)

        def update(self, n: Any = 1) -> None:
            self.n += n
            byte_count = min(self.n, self.file_size or self.n)
            if byte_count >= ProgressAdapter.reported_byte_count:
                ProgressAdapter.reported_byte_count = byte_count
                progress(byte_count, self.file_size)

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # the client logs retries and advice as warnings on stderr
    try:
        # Without a network this request fails at once, whereas the download would retry for about a minute.
        get_hf_file_metadata(hf_hub_url(repository, filename, revision=revision))
        return Path(hf_hub_download(repository, filename, revision=revision, tqdm_class=ProgressAdapter))
    except Exception as error:  # the client raises its HTTP library's errors as well as its own
        cause = summarise_error(error.__cause__ or error)
        raise InputError(
            f"cannot download encoder {repository} ({cause}); pass --encoder with a directory that contains "
            "its config.json and model.safetensors, or use --model window"
        ) from error
    finally:
        logging.set_verbosity(verbosity)
