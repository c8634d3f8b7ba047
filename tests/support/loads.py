"""Builders and queries for tests of `ingest`."""

import io
import tarfile

from support.dssp_text import make_dssp_text


def make_tripeptide_dssp(area=40):
    """A DSSP file of AGA in which the glycine has `area`."""
    return make_dssp_text(("AGA", [1, area, 1]))


def make_tar(content_by_name, mode="w"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as tar:
        for name, content in content_by_name.items():
            data = content.encode() if isinstance(content, str) else content
            info = tarfile.TarInfo(name)
            info.size = len(data)
            tar.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def list_entry_ids(db):
    return sorted(db.table("entries").entry_id)


def get_counts(summary):
    """The loaded, unchanged, skipped and failed counts."""
    return summary.loaded, summary.unchanged, len(summary.skipped), len(summary.failed)
