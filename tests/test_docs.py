"""Every relative link in the Markdown leads to a file, and every anchor to one of its headings."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links(page):
    inline = [child for token in tokens(page) for child in token.children or []]
    return [token.attrs[key] for token in inline for key in ("href", "src") if key in token.attrs]


def anchors(page):
    """The anchors that GitHub gives the headings: lower case, no punctuation, hyphens for spaces."""
    parsed = tokens(page)
    titles = [parsed[at + 1].children for at, token in enumerate(parsed) if token.type == "heading_open"]
    texts = ["".join(child.content for child in title) for title in titles]
    return {re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in texts}


def broken_links(page):
    def resolves(url):
        target = page.parent / unquote(url.path) if url.path else page
        return target.exists() and (not url.fragment or unquote(url.fragment) in anchors(target))

    return [link for link in links(page) if not (url := urlsplit(link)).scheme and not resolves(url)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_and_anchors_resolve(page):
    assert broken_links(page) == []


def test_missing_files_and_headings_are_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The `.states` file\n\n"
        "[a](#the-states-file) [b](page.md) [c](https://example.org/x) `[d](code.md)`\n"
        "[e](gone.md) [f](page.md#gone) ![g](gone.png)\n"
    )
    assert broken_links(page) == ["gone.md", "page.md#gone", "gone.png"]
