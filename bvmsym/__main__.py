"""`python -m bvmsym`."""

from bvmsym.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
