"""The format versions of a database."""

from triasa.core import resources

VERSION_TABLE = "triasa_version"


def list_revisions() -> list[str]:
    """The format versions that this triasa can open, oldest first."""
    scripts = (resources.MIGRATIONS / "versions").glob("[0-9]*.py")
    return sorted(script.name.partition("_")[0] for script in scripts)
