"""The HTTP API that `opwatch serve` adds to the dashboard, and its client."""
