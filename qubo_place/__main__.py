"""``python -m qubo_place`` is the ``qubo-place`` command."""

import sys

from qubo_place.cli import main

if __name__ == "__main__":
    sys.exit(main())
