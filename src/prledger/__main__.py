"""`python -m prledger`."""

import sys

from prledger.cli import main

if __name__ == "__main__":
    sys.exit(main())
