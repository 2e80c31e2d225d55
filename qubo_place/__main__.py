"""``python -m qubo_place`` is the ``qubo-place`` command."""

import sys

from qubo_place import _check_packages

if __name__ == "__main__":
    try:
        _check_packages()  # this way of starting looks in the current folder first
    except ImportError as error:
        print("Error:", error, file=sys.stderr)
        sys.exit(2)
    from qubo_place.cli import main

    sys.exit(main())
