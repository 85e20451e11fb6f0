"""``python -m ordembed`` is the ``ordembed`` command."""

from ordembed.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
