"""The shell steps of containers/apptainer.def, with a folder in place of the image's /opt."""

import re
import shlex
import shutil

from spack_jax import ROOT

DEFINITION = ROOT / "containers/apptainer.def"


def steps(opt, **arguments):
    """Copies the files, and returns the text of each section."""
    text = DEFINITION.read_text().replace("/opt/", f"{opt}/")
    for name, value in arguments.items():
        text = text.replace(f"{{{{ {name} }}}}", str(value))
    sections = dict(re.findall(r"(?ms)^%(\w+)\n(.*?)(?=^%|\Z)", text))
    shutil.copytree(*shlex.split(sections["files"]))
    return sections
