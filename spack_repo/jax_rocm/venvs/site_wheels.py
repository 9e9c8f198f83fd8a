"""The site index: JAX's wheels as they are installed here, bound and guarded, for pip and uv.

They share a local version that no other index has, so a pin on them is never met by accident.
"""

import csv
import io
import re
import shutil
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import quote

from ..common import files, versions
from ..common.installed import Distribution, distribution_at
from ..common.projects import KINDS, canonical, parse_name
from ..common.receipt import RECEIPT
from ..install_wheels.placing import hard_link
from ..table.loading import is_on_the_index


def site_version(wheel: Distribution) -> str:
    return wheel.dist_info.stem.partition("-")[2]


def _is_labelled(wheel: Distribution) -> bool:
    return site_version(wheel) != wheel.version


def _label(wheels: Sequence[Distribution]) -> str:
    bindings = [each.receipt.binding for each in wheels if each.receipt and each.receipt.binding]
    toolkit = bindings[0].gpu + versions.base(bindings[0].version) if bindings else "cpu"
    paths = (each.dist_info / name for each in wheels for name in ("RECORD", RECEIPT))
    digests = [files.sha256(path) for path in paths if path.exists()]
    return f"{toolkit}.h{files.fingerprint(digests, 8)}"


def _metadata(text: str, version: str, needs: Iterable[str], has_gpu: bool) -> str:
    """With a GPU, an extra such as jax[cuda12] no longer asks for another plugin."""
    head, gap, description = text.replace("\r\n", "\n").partition("\n\n")
    lines = []
    for line in head.splitlines():
        need = re.match(r"Requires-Dist: *([\w.-]+)", line)
        is_replaced = need and parse_name(need[1]) and (has_gpu or "extra" not in line)
        if line.startswith("Version:"):
            lines += [f"Version: {version}", *(f"Requires-Dist: {each}" for each in needs)]
        elif not is_replaced:
            lines.append(line)
    return "\n".join(lines) + (gap + description or "\n")


def _record(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _rename(wheel: Distribution, version: str, metadata: str) -> Distribution:
    old, new = wheel.dist_info, wheel.dist_info.with_name(f"{wheel.name}-{version}.dist-info")
    rows = [row for row in wheel.rows if row[0] != f"{old.name}/METADATA"]
    rows = [[name.replace(old.name, new.name), *rest] for name, *rest in rows]
    path = old.rename(new) / "METADATA"
    size = path.write_bytes(metadata.encode())
    rows.append([f"{new.name}/METADATA", files.record_digest(path), str(size)])
    (new / "RECORD").write_text(_record(rows), "utf-8")
    return distribution_at(new)


def _is_upstreams_jaxlib(wheel: Distribution) -> bool:
    """pip and uv can fetch that one themselves, and it is two fifths of the whole."""
    kept = wheel.receipt if wheel.name == "jaxlib" else None
    return bool(kept and not kept.rpath and is_on_the_index(kept.name, kept.version, kept.sha256))


def labelled(installed: Iterable[Distribution]) -> list[Distribution]:
    """Give JAX's wheels in a venv the site's version. Each then requires those after it."""
    wheels = [each for each in installed if parse_name(each.name)]
    wheels.sort(key=lambda each: KINDS.index(each.project.kind))
    if _is_labelled(wheels[0]):
        return wheels
    label, has_gpu = _label(wheels), any(each.project.gpu for each in wheels)
    new = [each.version + ("." if "+" in each.version else "+") + label for each in wheels]
    new = [e.version if _is_upstreams_jaxlib(e) else version for e, version in zip(wheels, new)]
    pins = [f"{canonical(each.name)}=={version}" for each, version in zip(wheels, new)]
    for number, wheel in enumerate(wheels):
        if new[number] != wheel.version:
            text = (wheel.dist_info / "METADATA").read_text("utf-8")
            text = _metadata(text, new[number], pins[number + 1 :], has_gpu)
            wheels[number] = _rename(wheel, new[number], text)
    return wheels


def _pack(wheel: Distribution, path: Path) -> None:
    """Nothing is compressed, since that would take longer than all the rest of an install."""
    unwanted = rf"\.\./.*|.*\.pyc|{re.escape(wheel.dist_info.name)}/(INSTALLER|REQUESTED|RECORD)"
    rows = [row for row in wheel.rows if not re.fullmatch(unwanted, row[0])]
    record = f"{wheel.dist_info.name}/RECORD"
    with zipfile.ZipFile(path, "w") as archive:
        for name, *_ in rows:
            file = wheel.dist_info.parent / name
            member = zipfile.ZipInfo.from_file(file, name, strict_timestamps=False)
            with file.open("rb") as source, archive.open(member, "w") as target:
                shutil.copyfileobj(source, target)
        archive.writestr(record, _record([*rows, [record, "", ""]]))


def write_index(wheels: Iterable[Distribution], index: Path, earlier: Sequence[Path] = ()) -> None:
    """pip reads the folder, and uv its pages. The same wheel in an `earlier` folder is linked."""
    for wheel in filter(_is_labelled, wheels):
        *_, tag = re.findall(r"Tag: *(\S+)", (wheel.dist_info / "WHEEL").read_text("utf-8"))
        name = f"{wheel.name}-{site_version(wheel)}-{tag}.whl"
        page = index / canonical(wheel.name) / "index.html"
        page.parent.mkdir(parents=True)
        page.write_text(f'<!DOCTYPE html>\n<a href="../{quote(name)}">{name}</a>\n')
        copies = filter(zipfile.is_zipfile, (folder / name for folder in earlier))
        if not any(hard_link(str(copy), str(index / name)) for copy in copies):
            _pack(wheel, index / name)
