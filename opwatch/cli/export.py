"""`opwatch export` and `opwatch sql`."""


def export() -> None:
    """Write the store's data to a file."""


def sql() -> None:
    """Run a read-only query."""
