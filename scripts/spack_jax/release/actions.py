"""What `spack-jax release` does. Each action writes the table once, whole, at its end."""

from __future__ import annotations

import argparse
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from spack_repo.jax_rocm.common import JaxSetupError, progress, user_input, versions
from spack_repo.jax_rocm.common.projects import normalize
from spack_repo.jax_rocm.common.wheel_names import misnaming
from spack_repo.jax_rocm.install_wheels import requested
from spack_repo.jax_rocm.rules.libraries import has_trial
from spack_repo.jax_rocm.table.entries import Release, Source
from spack_repo.jax_rocm.table.model import Table
from spack_repo.jax_rocm.table.schema import Invalid, check_source

from .. import ROOT
from ..host import home
from . import grow, libraries, listing, source_trees, table_file, trying
from .origin import Index, Wheelhouse


def _add(
    path: Path, known: Table, releases: Sequence[Release], trees: Sequence[Source] = ()
) -> None:
    table_file.write(path, releases, trees)
    for release in releases:
        before = known.get(release.name, release.version)
        print(f"added {release}: {len(release.files) - len(before.files if before else ())} files")
    for tree in trees:
        print(f"added {tree.repo} {tree.version}: commit {tree.commit[:12]}, Bazel {tree.bazel}")
    if not releases and not trees:
        print("nothing to add")
    trying.remind(path, releases)


def add_versions(args: argparse.Namespace) -> None:
    """Add the given JAX releases, or with none given all that the table lacks."""
    wanted, bazel = args.versions, args.bazel
    if bazel is not None and not re.fullmatch(r"[0-9]{1,4}(\.[0-9]{1,4}){2}", bazel):
        raise JaxSetupError(f"{bazel!r} is not a version of Bazel", "give one such as 8.7.0")
    for version in wanted:
        if not versions.is_normalized(version):
            raise JaxSetupError(f"{version!r} is not a version", "give one such as 0.12.1")
    bases = {versions.base(version) for version in wanted}
    with table_file.opened(args.table) as (path, known):
        index, plugins = Index(args.index_url, args.timeout), list(grow.plugin_names(known))
        finder = grow.Finder(index, known, yanked_sdist=args.yanked_sdist)
        survey = finder.survey(plugins, lambda v: not bases or v in bases)
        survey.report()
        absent = sorted(bases - {versions.base(str(offer.version)) for offer in survey.offers})
        if absent:
            raise JaxSetupError(
                f"the index has no usable file of JAX {', '.join(absent)}",
                "`spack-jax release check` lists what can be added",
            )
        releases = grow.additions(index, known, survey.offers)
        trees = source_trees.additions(index, known, survey.offers, bazel)
        _add(path, known, releases, trees)
    if trees and not bazel:
        progress("no wheel names its Bazel: check it against the tree's .bazelversion")


def _of_wheelhouse(wheelhouse: Wheelhouse, known: Table, root: str) -> list[Release]:
    for wheel in wheelhouse.wheels:
        if reason := misnaming(wheel.name):
            raise JaxSetupError(f"{wheel.path.name} is misnamed", reason)
    plugins = sorted({w.name for w in wheelhouse.wheels if w.project.kind == "plugin"})
    survey = grow.Finder(wheelhouse, known, is_site=True).survey(plugins)
    taken = {entry.filename for offer in survey.offers for entry in offer.entries}
    strays = (
        w for w in wheelhouse.wheels if w.project.kind == "pjrt" and w.path.name not in taken
    )
    survey.skipped += [f"{wheel}: no plugin here asks for it" for wheel in strays]
    survey.report()
    return grow.additions(wheelhouse, known, survey.offers, root)


def add_wheelhouse(folder: Path, given: Path | None) -> None:
    wheelhouse = Wheelhouse(folder)
    with table_file.opened(given, beside=folder) as (path, known):
        _add(path, known, _of_wheelhouse(wheelhouse, known, table_file.root_for(folder, path)))


def add_listing(url: str, wanted: list[str], given: Path | None, timeout: float) -> None:
    """`release add --listing`. Each new wheel is read once, for its checksum and its needs."""
    server, releases = listing.Server(timeout), []
    with table_file.opened(given, beside=Path()) as (path, known), home.scratch() as scratch:
        links = list(listing.lacking(listing.chosen(server.links(url, scratch), wanted), known))
        for root in dict.fromkeys(link.root for link in links):
            folder = Path(tempfile.mkdtemp(dir=scratch))
            for link in (link for link in links if link.root == root):
                server.download(link, folder)
            releases += _of_wheelhouse(listing.Downloaded(folder, links), known, root)
        _add(path, known, releases)


def add_libraries(args: argparse.Namespace) -> None:
    """`release add --library`, from the wheelhouse if there is one and else from the index."""
    wanted, folder = requested.merged(args.library), args.wheelhouse
    with table_file.opened(args.table, beside=folder) as (path, known):
        origin = Wheelhouse(folder, False) if folder else Index(args.index_url, args.timeout)
        root = table_file.root_for(folder, path) if folder else ""
        added = (libraries.additions(origin, known, each, root) for each in wanted)
        _add(path, known, [release for releases in added for release in releases])
        with_trials = (each for each in wanted if has_trial(normalize(each.name)))
        offers = (libraries.offers_of(origin, known, each, bool(root)) for each in with_trials)
        if again := [str(offer) for some in offers for offer in some]:
            trying.run(path, again)


def add_source(args: argparse.Namespace) -> None:
    site = f"https://github.com/{args.repo}"
    source = Source(
        version=args.version,
        repo=args.repo,
        builds=user_input.words(args.builds),
        bazel=args.bazel,
        pythons=user_input.words(args.pythons),
        url=f"{site}/archive/refs/tags/{args.tag}.tar.gz" if args.tag else "",
        sha256=args.sha256,
        git="" if args.tag else f"{site}.git",
        commit=args.commit,
    )
    try:
        check_source(source.row, "source")
    except Invalid as error:
        raise JaxSetupError(": ".join(error.args), "see `release add-source --help`") from None
    with table_file.opened(args.table) as (path, known):
        same = [s for s in known.sources if s.version == source.version]
        if source in same:
            print("nothing to add")
            return
        if any(s.repo == source.repo or set(s.builds) & set(source.builds) for s in same):
            raise JaxSetupError(
                f"the table already has a tree for that part of {source.version}",
                "lock files depend on that entry, so the table is unchanged",
            )
        table_file.write(path, sources=[source])
    print(f"added {source.repo} {source.version}")


def check(url: str | None, timeout: float) -> int:
    known = table_file.known_with(table_file.to_write(None))
    index, findings = Index(url, timeout), []
    survey = grow.Finder(index, known).survey(list(grow.plugin_names(known)))
    if not index.entries("jax"):
        raise JaxSetupError(
            "the index lists no file of jax, so nothing can be compared",
            "it may have answered with 404 or a login page; check --index-url and your proxy",
        )
    for offer in survey.offers:
        if new := grow.lacking(known, offer):
            cure = f"spack-jax release add {versions.base(str(offer.version))}"
            findings.append(f"missing: {len(new)} files of {offer}; run `{cure}`")
    for tree in source_trees.additions(index, known, survey.offers):
        cure = f"spack-jax release add {tree.version}"
        findings.append(f"missing: the source tree of {tree.version}; run `{cure}`")
    for release in (each for each in known.releases if "root" not in each.row):
        changed = grow.changed_files(index, release)
        findings += [
            f"changed checksum: {name}; keep the entry, tell upstream" for name in changed
        ]
        # An entry stays for the lock files that name it, so these are news and not faults.
        listed = {e.filename for e in index.entries(release.name) if not e.yanked}
        for file in release.files:
            if file.name not in listed:
                progress(f"note: {file.name} is yanked or gone from the index")
    findings += libraries.findings(index, known)
    for version in dict.fromkeys(pair.version for pair in trying.untried(known)):
        findings.append(f"untried: some libraries on jax {version}; run `spack-jax release try`")
    for path, text in table_file.derived_files(table_file.own(table_file.OF_REPOSITORY)).items():
        if not path.exists() or path.read_text("utf-8") != text:
            cure = "run `spack-jax release add --missing` with no site table"
            findings.append(f"stale: {path.relative_to(ROOT)}; {cure}")
    print("\n".join(findings) or "the table and the docs are up to date")
    return 1 if findings else 0
