"""The docs point at things that exist."""

import re
from urllib.parse import unquote

import pytest

from spack_jax import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]


def test_every_test_that_a_developers_page_quotes_exists():
    pages = "".join(path.read_text() for path in ROOT.glob("docs/dev/*.md"))
    quoted = set(re.findall(r"(?<=`)test_\w+(?=[`\[])|(?<=::)test_\w+", pages))
    code = "".join(path.read_text() for path in ROOT.glob("tests/*/test_*.py"))
    assert quoted
    assert quoted - set(re.findall(r"def (test_\w+)", code)) == set()


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


def anchors(page):
    """As GitHub makes them. A heading that comes again gets a number."""
    found = []
    for heading in re.findall(r"(?m)^#+ +(.*)", prose(page)):
        words = re.sub(r"\]\(.*?\)", "", heading).strip().lower()
        found.append(re.sub(r"[^\w -]", "", words).replace(" ", "-"))
    counts = [(name, found[:index].count(name)) for index, name in enumerate(found)]
    return {f"{name}-{count}" if count else name for name, count in counts}


def broken_links(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for link in re.findall(r"(?:\]\(|(?m:^)\[[^]]+\]: +)([^)\s]+)", text):
        if re.match(r"\w+:", link):
            continue
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        if not target.exists() or anchor and anchor not in anchors(target):
            yield link


def test_what_counts_as_a_broken_link(tmp_path):
    (tmp_path / "b.md").write_text("# `gc` and ROCm 7.2\n## Twice\n## Twice\n```\n# Code\n```\n")
    good = ["b.md", "b.md#gc-and-rocm-72", "b.md#twice-1", "#top", "https://example.org/#x"]
    bad = ["c.md", "b.md#top", "b.md#code", "b.md#twice-2", "#twice"]
    links = " ".join(f"[`a` link]({link})" for link in good + bad)
    (tmp_path / "a.md").write_text(f"# Top\n{links} `f[0](x)`\n\n[name]: d.md\n")
    assert list(broken_links(tmp_path / "a.md")) == [*bad, "d.md"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_relative_link_and_anchor_resolves(page):
    assert list(broken_links(page)) == []
