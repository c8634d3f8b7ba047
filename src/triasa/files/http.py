"""Downloads into memory, with retries and the size limit."""

import urllib.error
import urllib.request
from typing import IO, Any, Self, cast
from urllib.parse import unquote, urlsplit

import urllib3
from urllib3.exceptions import HTTPError, MaxRetryError, NameResolutionError, ProtocolError

from triasa.core.errors import InputError, summarise_error
from triasa.core.version import __version__
from triasa.files.compression import read_within_limit

_RETRY = urllib3.Retry(
    total=None,
    connect=3,
    read=3,
    status=3,
    redirect=5,
    other=0,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    backoff_factor=1.0,
    retry_after_max=120,
    raise_on_status=False,
)
_TIMEOUT_SECONDS = 30
_NOT_FOUND_STATUSES = (404, 410)


class NotFoundError(InputError):
    """The server reports that the resource does not exist."""


def is_http_url(url: str) -> bool:
    return url.lower().startswith(("https://", "http://"))


def _describe_error(error: BaseException) -> str:
    if isinstance(error, MaxRetryError) and error.reason:
        return _describe_error(error.reason)
    if isinstance(error, ProtocolError):
        return "the download is truncated: the connection closed early"
    if isinstance(error, NameResolutionError):
        return "cannot resolve the host name"
    return summarise_error(error.__cause__ if isinstance(error.__cause__, OSError) else error)


class Downloader:
    """A context manager whose connections are shared by up to `connection_count` threads."""

    def __init__(self, connection_count: int) -> None:
        self._options: dict[str, Any] = {
            "maxsize": connection_count,
            "timeout": _TIMEOUT_SECONDS,
            "headers": {"User-Agent": f"triasa/{__version__}"},
        }
        self._direct_manager = urllib3.PoolManager(**self._options)
        self._proxy_urls = urllib.request.getproxies()
        self._proxy_managers: dict[str, urllib3.PoolManager] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for manager in (self._direct_manager, *self._proxy_managers.values()):
            manager.clear()

    def download_bytes(self, url: str) -> bytes:
        """Return the content at an http(s), ftp or file `url`. Raise NotFoundError or another InputError."""
        try:
            return self._download_http(url) if is_http_url(url) else _download_with_urllib(url)
        except InputError as error:
            raise type(error)(f"{url}: {error}") from None
        except (HTTPError, OSError, ValueError) as error:
            raise InputError(f"{url}: {_describe_error(error)}") from None

    def _get_manager(self, url: str) -> urllib3.PoolManager:
        """Apply the variables https_proxy, http_proxy and no_proxy, which urllib3 does not read."""
        parts = urlsplit(url)
        proxy_url = self._proxy_urls.get(parts.scheme)
        if not proxy_url or urllib.request.proxy_bypass(parts.netloc):
            return self._direct_manager
        if proxy_url not in self._proxy_managers:
            proxy = urllib3.util.parse_url(proxy_url if "://" in proxy_url else f"http://{proxy_url}")
            headers = urllib3.make_headers(proxy_basic_auth=proxy.auth and unquote(proxy.auth))
            self._proxy_managers[proxy_url] = urllib3.ProxyManager(
                proxy.url, proxy_headers=headers, **self._options
            )
        return self._proxy_managers[proxy_url]

    def _download_http(self, url: str) -> bytes:
        retry = _RETRY
        while True:
            response = self._get_manager(url).request(
                "GET", url, retries=retry, preload_content=False, decode_content=False
            )
            with response:
                if response.status != 200:
                    response.drain_conn()
                    error_type = NotFoundError if response.status in _NOT_FOUND_STATUSES else InputError
                    raise error_type(f"HTTP {response.status} {response.reason}")
                try:
                    return read_within_limit(cast("IO[bytes]", response))
                except HTTPError as error:  # urllib3 does not retry a body that is streamed
                    retry = retry.increment("GET", url, error=error)
            retry.sleep()


def _download_with_urllib(url: str) -> bytes:
    """urllib3 supports neither ftp nor file URLs."""
    try:
        with urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            return read_within_limit(response)
    except urllib.error.URLError as error:
        error_type = NotFoundError if isinstance(error.reason, FileNotFoundError) else InputError
        cause = summarise_error(error.reason) if isinstance(error.reason, Exception) else error.reason
        raise error_type(cause) from None
