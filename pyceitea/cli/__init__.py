"""The ``ceitea`` command. Its modules import the library only once a command runs."""

from .group import main

__all__ = ["main"]
