"""What each release offered and stored, as tests/manual/record_release.py recorded it."""

import argparse
import base64
import csv
import hashlib
import json
import os
import re
import shutil
import sys
import zlib
from pathlib import Path

from spack_jax import ROOT, cli
from spack_jax.host import home, tools
from spack_jax.host.interpreter import Interpreter
from spack_repo.jax_rocm.install_wheels import cli as install_wheels_cli
from spack_repo.jax_rocm.install_wheels.elf import Library
from support import HERE, run, small_site, tiny

#: A folder for each release, named for its commit.
FIRST, *LATER = RECORDS = [HERE.parent / "stored" / commit for commit in ["e7fc385", "f9082af"]]

#: Those whose JSON is recorded. They run with the recorded site table.
COMMANDS = [
    "versions --json --rocm=6.4.3 --python=3.10",
    "versions --json --rocm=7.2.0 --python=3.12 --amdgpu-target=gfx906",
    "versions --json --rocm=7.2.0 --python=3.12 --older-rocm",
    "matrix --jax=0.10.0,0.99.0 --rocm=7.2.0,10.0.0 --python=3.12,3.14t",
    "matrix --jax=0.9.2 --python=3.12",
]

#: What others wrote, and the copies of our own code, which nothing but themselves reads.
_NOT_RECORDED = re.compile(
    r"__pycache__|/bin/(pip|python|[Aa]ctivate)|/pip[-/]|pyvenv\.cfg|/lib64$|/\.spack(-env|-db)?/"
    r"|/guard_of_\w+/(?!__init__)|/spack_jax/|/tools/|/code_of_jax_venv/"
)


def load(path):
    return json.loads(path.read_text())


def filled(text, places):
    """Put this machine's paths in place of `@NAME@`."""
    return re.sub(r"@([A-Z_]+)@", lambda match: str(places[match[1]]), text)


def blanked(text, places):
    for name, place in places.items():
        text = text.replace(str(place), f"@{name}@")
    return text


def places_of(site, project=ROOT):
    """Name what differs between the machine that recorded a small site and this one."""
    python = Interpreter.at()
    return {
        "TOOLS": tools.wheel_tools(python).relative_to(home.home_folder()),
        "TOP": site.top,
        "SHARED": small_site.shared(),
        "PROJECT": project,
        "EXECUTABLE": os.path.realpath(python.executable),
        "PYTHON": python.base_prefix,
        "PYTHON_KEY": python.key,
    }


def _packed(path, places):
    if path.is_symlink():
        return {"link": blanked(os.readlink(path), places)}
    if path.suffix == ".so":
        library = Library(path)
        return {"needs": library.needed, "rpath": blanked(":".join(library.search_path), places)}
    if path.read_bytes().startswith(b"PK"):
        return {"zip": base64.b64encode(zlib.compress(path.read_bytes())).decode()}
    return blanked(path.read_text(), places)


def pack(top, patterns, places):
    """Describe the files, links and venvs below some folders of `top`."""
    found = {}
    for start in sorted(path for pattern in patterns for path in top.glob(pattern)):
        for path in sorted([start, *start.rglob("*")]):
            name = path.relative_to(top).as_posix()
            if (path / "pyvenv.cfg").exists():
                found[name] = {"venv": True}
            elif (path.is_symlink() or path.is_file()) and not _NOT_RECORDED.search(name):
                found[name] = _packed(path, places)
    return found


def _renew_record(path):
    """A RECORD has the checksums of files that hold this machine's paths."""
    rows = []
    for name, digest, _ in csv.reader(path.read_text().splitlines()):
        file = path.parents[1] / name
        if file.exists():
            data = file.read_bytes()
            value = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
            rows.append(f"{name},sha256={value},{len(data)}\n" if digest else f"{name},,\n")
    path.write_text("".join(rows))


def unpack(record, top, places):
    """Put back what `pack` described."""
    for name, content in record.items():
        path = top / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_text(filled(content, places))
        elif "venv" in content:
            run(sys.executable, "-m", "venv", "--without-pip", path)
        elif "link" in content:
            path.symlink_to(filled(content["link"], places))
        elif "zip" in content:
            path.write_bytes(zlib.decompress(base64.b64decode(content["zip"])))
        else:
            needs = tuple(name for name in content["needs"] if name != "libc.so.6")
            path.write_bytes(tiny.library(needs, rpath=filled(content["rpath"], places)))
    for name in record:
        if name.endswith(".dist-info/RECORD"):
            _renew_record(top / name)


def restore(site, record, *names):
    """Give a small site a release's wheels and table, and some more of its records."""
    shutil.rmtree(site.wheels)
    site.places = places_of(site)
    for name in ("wheels", *names):
        unpack(load(record / f"{name}.json"), site.top, site.places)
    return site


def flags(parser, command):
    """Say what every flag takes, for a command and each below it."""
    found = {command: {}}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, inner in action.choices.items():
                found.update(flags(inner, f"{command} {name}"))
            continue
        takes = [type(action).__name__.strip("_"), str(action.nargs), *(action.choices or ())]
        if action.required:
            takes.append("required")
        for flag in action.option_strings or [action.dest]:
            found[command][flag] = " ".join(takes)
    return found


def all_flags():
    """Say the same for both of our programs."""
    return {
        **flags(cli.parser(), "spack-jax"),
        **flags(install_wheels_cli.parser(), "install_wheels"),
    }


def json_of_a_folder(site, root=ROOT):
    """Run the commands whose JSON is about a small site's folder and wheels."""
    prefix = ["--prefix", site.top / "prefix", "--rocm", site.rocm(), "--gpu-targets=gfx90a"]
    script = [root / "scripts/install_wheels.py", site.wheels, *prefix, "--json"]
    active = {"PATH": f"{site.dir}/venv/bin:/usr/bin:/bin"}
    outputs = {
        "list": site.run("list", "--json", root=root),
        "promote": site.run("promote", site.wheels, "--to=www", "--repair", "--json", root=root),
        "install_wheels.py": run(sys.executable, *script, f"--jax-version={small_site.NEW}"),
        "doctor": site.run("doctor", "--json", root=root, variables=active, ok=None),
    }
    found = {name: json.loads(done.stdout) for name, done in outputs.items()}
    # The tiny jaxlib has no kernels, and what is said of that quotes a traceback.
    findings = found["doctor"]["findings"]
    findings[:] = [finding for finding in findings if finding["check"] != "kernels"]
    return found


def published_wheel(folder, version):
    """The same bytes on every machine, since nothing is compressed."""
    return tiny.wheel(Path(folder), "jax", version, level=0)
