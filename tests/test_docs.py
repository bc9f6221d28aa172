"""The manual's links lead somewhere, and the files that it names exist."""

import re

import pytest

from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FOLDERS = ("lstc", "trevi", "protocol", "servers", "deploy", "benchmarks", "tests")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """The ids that GitHub gives to the page's headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings}


def links(page):
    """Each link within the repository, as a file and an anchor that may be empty."""
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    found = re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", text)
    return [(page.parent / name if name else page, anchor) for name, anchor in found]


@each_page
def test_links_lead_to_files_and_headings(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_readme_links_to_every_page():
    readme, *pages = PAGES
    assert set(pages) <= {file for file, _ in links(readme)}


@each_page
def test_paths_of_source_files_exist(page):
    paths = re.findall(rf"(?<![\w/.])(?:{'|'.join(FOLDERS)})/[\w/]+\.py\b", page.read_text())
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_architecture_names_only_files_and_folders_that_exist():
    """A path there may leave out the folders that its context gives."""
    named = re.findall(r"`([\w/]+(?:\.py|/))`", prose(ROOT / "docs" / "architecture.md"))
    files = [f"/{it.relative_to(ROOT)}" for top in FOLDERS for it in (ROOT / top).rglob("*.py")]
    assert len(named) > 50
    assert [name for name in named if not any(f"/{name}" in file for file in files)] == []
