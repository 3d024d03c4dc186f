"""Python's messages with the names that an R user typed."""

import re
from collections.abc import Mapping

_QUOTED = r"""(?<!\w)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_NAME = r"(?<![\w./-])[A-Za-z_](?:\w|\.(?=\w))*(?![\w/-])(?:\(\))?=?"


def in_r_terms(message: str, words: Mapping[str, str]) -> str:
    """Replace the names in ``words``. Quoted text is the user's, and stays.

    An argument whose name is also an ordinary word is listed with its equals sign.

    >>> in_r_terms("key='obs' is not in obs.", {"key=": "name=", "obs": "colData"})
    "name='obs' is not in colData."
    """

    def respell(match: re.Match[str]) -> str:
        found = match[0]
        name = found.removesuffix("=").removesuffix("()").removeprefix("ct.")
        if found in words or name not in words:
            return words.get(found, found)
        return words[name] + "=" * found.endswith("=")

    return re.sub(f"{_QUOTED}|{_NAME}", respell, message)
