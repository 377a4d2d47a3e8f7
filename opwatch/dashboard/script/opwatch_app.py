"""What `opwatch serve` runs. It has a folder to itself, since Streamlit puts that folder on `sys.path`."""

from opwatch.dashboard.shell import main

main()
