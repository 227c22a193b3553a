"""Rebuild a bundle's outputs/ from its frozen predictions, with the source that it carries."""

import sys
from pathlib import Path

if __name__ == "__main__":
    bundle_directory = Path(__file__).resolve().parent
    sys.path.insert(0, str(bundle_directory / "workflow"))
    from prledger.cli import main

    sys.exit(main(["run", str(bundle_directory)]))
