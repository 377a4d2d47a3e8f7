"""Run a module of this package in any interpreter: `python launch.py MODULE [ARG...]`.

The package is loaded from its own folder and nothing is added to `sys.path`. Adding the folder
above it would bring along the torch installed there, and a build would be compared with itself.
"""

import importlib
import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    folder = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != folder]
    spec = importlib.util.spec_from_file_location("collector", folder / "__init__.py")
    assert spec and spec.loader
    sys.modules["collector"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["collector"])
    sys.exit(importlib.import_module(f"collector.{sys.argv.pop(1)}").main())
