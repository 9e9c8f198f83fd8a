"""Prints a variable of Python's, pip's or uv's with one word added: variables.py NAME WORD.

`activate` runs this as a script. The user's own words stay, and those of another site's JAX go.
"""

import os
import sys


def _in_pips_files(setting: str) -> str:
    """pip takes a variable in place of the same setting in its files, so we carry that over."""
    import configparser

    shared = (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":")
    users = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    named = os.environ.get("PIP_CONFIG_FILE", "")
    folders = [*(f"{folder}/pip" for folder in shared), "/etc"]
    folders += [] if os.path.exists(named) else ["~/.pip", f"{users}/pip"]
    folders.append(os.path.dirname(os.path.dirname(sys.executable)))
    paths = [*(os.path.expanduser(f"{folder}/pip.conf") for folder in folders), named]
    parser = configparser.RawConfigParser()
    try:
        parser.read([] if named == os.devnull else paths)
    except (configparser.Error, UnicodeError):  # pip will say so itself
        return ""
    return parser.get("install", setting, fallback=parser.get("global", setting, fallback=""))


def main() -> None:
    name, word = sys.argv[1:]
    if name == "UV_PYTHON":  # it takes one value
        print(os.environ.get(name) or word)
        return
    ours = ("/share/spack-jax/", "/spack-jax-held.txt")
    if name == "PYTHONPATH":  # the word is a file in the venv's share
        theirs = os.environ[name].split(":") if os.environ.get(name) else []
        path = __file__.rpartition(ours[0])[0] + ours[0] + word
        print(path, *(each for each in theirs if ours[0] not in each), sep=":")
        return
    theirs = [w for w in os.environ.get(name, "").split() if not any(each in w for each in ours)]
    if not theirs and name.startswith("PIP_"):
        theirs = _in_pips_files(name[len("PIP_") :].lower().replace("_", "-")).split()
    print(word, *theirs)


if __name__ == "__main__":
    main()
