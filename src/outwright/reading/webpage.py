"""The main content of a web page, with its headings.

trafilatura only says where the content lies, and only on a page that doesn't say so itself: its own
output leaves out headings, lists and code on documentation pages.
"""

import email
import warnings
from collections.abc import Sequence
from dataclasses import replace

import regex
from lxml.html import HtmlElement

from outwright.document import Document
from outwright.errors import InputError
from outwright.reading.blocks import Block, assemble
from outwright.reading.headings import heading_key, names_contents
from outwright.reading.html_blocks import Found, drop_unseen, empty, find_blocks, marks, parse_html
from outwright.reading.limits import check_markup
from outwright.reading.source import decode

_FURNITURE_TAGS = ("nav", "aside", "footer", "form", "button", "dialog", "noscript", "menu")
_FURNITURE = regex.compile(
    r"(?i)(?<![a-z]|(?:has|with|no)-)(?:nav(?:bar|box|igation|header|footer)?|menu|(?:sphinx)?sidebar|footer|banner"
    r"|breadcrumbs?|masthead|toc|table-?of-?contents|cookies?|consent|comments?|share|sharing|social|related"
    r"|newsletter|subscribe|promo|ads?|advert\w*|sponsored|popup|modal|tooltip|pagination|skip-link|complementary"
    r"|contentinfo|search|noprint|catlinks|printfooter)(?![a-z])"
)
_AFTERWORD = regex.compile(
    r"(?i)(?:(?:share|like) this(?: \w+)?|related(?: (?:articles|posts|stories|content))?|read (?:next|more)"
    r"|more (?:on this \w+|to explore|stories|from .*)|you (?:may|might) also (?:like|enjoy)|recommended for you"
    r"|most (?:read|popular)|leave a (?:reply|comment)|相关(?:阅读|文章|推荐|新闻)|猜你喜欢|mehr zum thema)[:：]?"
)
_SITE_NAME = regex.compile(r"(?r)\s+[|–—·•»-]\s+[^|–—·•»]{1,60}$")
_MAIN = ("//article | //*[@itemprop='articleBody']", "//main | //*[@role='main']")


def read_html(text: str, name: str) -> Document:
    root = parse_html(text, name)
    stated = root.xpath("string(//meta[@property='og:title']/@content)") or root.findtext(".//title") or ""
    drop_unseen(root)
    _drop_furniture(root)
    found = find_blocks(root)
    content = _declared_content(root, found)
    if content is None:
        content = _likely_content(root, found)
    inside = set(content.iter())
    kept = _without_link_lists([each for each in found if each.element in inside])
    title = _SITE_NAME.sub("", " ".join(stated.split()), count=1)
    blocks = [each.block for each in [*_headline(found, kept, stated), *kept]]
    return assemble(_without_afterword(_titled(blocks, stated)), title)


def read_web_archive(data: bytes, name: str) -> Document:
    """The page in an MHTML file, which is how browsers and Word save a page as a single file."""
    check_markup(len(data), name)
    for part in email.message_from_bytes(data).walk():
        if part.get_content_type() == "text/html" and isinstance(
            page := part.get_payload(decode=True), bytes
        ):
            return read_html(decode(page, name, may_declare=True), name)
    raise InputError(f"{name} is a web archive with no page in it. Save the page again.")


def _drop_furniture(root: HtmlElement) -> None:
    """Remove menus, footers, comments and the like, unless they hold the article."""
    total = _prose_length(root)
    has_article = bool(root.xpath("//article[.//h1]"))
    for element in root.xpath("/html/*//*[@class or @id or @role or not(self::p or self::span or self::a)]"):
        if element.tag not in _FURNITURE_TAGS and not _is_named_furniture(element):
            continue
        if element.xpath(".//main | self::main | .//*[@role='main'] | descendant-or-self::article[.//h1]"):
            continue
        # Readers' comments may well be longer than the article.
        is_discussion = "comments" in (*marks(element).split(), element.get("id")) and not element.xpath(
            ".//h1"
        )
        beside_article = has_article and not element.xpath("ancestor::article")
        if beside_article or is_discussion or _prose_length(element) < total / 2:
            empty(element)
    for header in root.xpath(
        "//header[not(ancestor::article or ancestor::main or ancestor::section or .//h1)]"
    ):
        empty(header)


def _is_named_furniture(element: HtmlElement) -> bool:
    if element.tag not in ("div", "section", "ul", "ol", "table", "header", "p", "details"):
        return False
    # Documentation tools make a section's id from its heading, which may well be "Comments" or "Search".
    identifier = element.get("id", "")
    is_section = element.tag == "section" or "section" in marks(element)
    from_heading = is_section and heading_key(identifier) in heading_key(
        element.xpath("string(h1|h2|h3|h4|h5|h6)")
    )
    return bool(_FURNITURE.search(f"{marks(element)} {'' if from_heading else identifier}"))


def _prose_length(element: HtmlElement) -> int:
    return len(element.xpath("normalize-space()")) - sum(
        len(link.text_content()) for link in element.iter("a")
    )


def _declared_content(root: HtmlElement, found: Sequence[Found]) -> HtmlElement | None:
    total = sum(len(each.block.text) * max(0, 1 - each.linked) for each in found)
    for path, share in zip(_MAIN, (0.6, 0.3), strict=True):
        lengths = {element: _prose_length(element) for element in root.xpath(path)}
        largest = max(lengths, key=lengths.__getitem__, default=None)
        if largest is not None and lengths[largest] > share * total:
            return largest
    return None


def _likely_content(root: HtmlElement, found: Sequence[Found]) -> HtmlElement:
    """The innermost element that holds every paragraph that trafilatura takes for content."""
    if len(found) > 2000:  # A page as long as a book is all content.
        return root
    with warnings.catch_warnings(action="ignore"):  # It warns of missing proxy support, which isn't used.
        import trafilatura

    extracted = trafilatura.extract(root, fast=True, include_comments=False) or ""
    lines = {heading_key(line) for line in extracted.split("\n")}
    chosen = [each.element for each in found if each.linked < 0.5 and heading_key(each.block.text) in lines]
    if len(chosen) < 2:
        return root
    above_last = set(chosen[-1].iterancestors())
    holder = next((element for element in chosen[0].iterancestors() if element in above_last), root)
    return holder if _prose_length(holder) > _prose_length(root) / 2 else root


def _without_link_lists(found: Sequence[Found]) -> list[Found]:
    """Without the rows of links above and below the text, and without a table of contents."""
    body = [i for i, each in enumerate(found) if each.linked < 0.7 and each.block.kind != "heading"]
    if not body:
        return list(found)
    return [
        each
        for i, each in enumerate(found[: body[-1] + 1])
        if i >= body[0] or (each.block.kind == "heading" and not names_contents(each.block.text))
    ]


def _headline(found: Sequence[Found], kept: Sequence[Found], stated_title: str) -> list[Found]:
    """The article's own title, where it stands above the element that holds the text."""
    if not kept or kept[0].element.tag == "h1":
        return []
    above = [each for each in found[: found.index(kept[0])] if each.element.tag == "h1" and each.linked < 0.5]
    return [
        each
        for each in above[-1:]
        if not stated_title or heading_key(stated_title).startswith(heading_key(each.block.text))
    ]


def _titled(blocks: Sequence[Block], stated_title: str) -> list[Block]:
    """`blocks` with the headline as their title, where a date or the name of a rubric stands above it."""
    stated, length = heading_key(stated_title), 0
    for i, block in enumerate(blocks):
        key = heading_key(block.text) if block.kind == "heading" else ""
        if i and key and stated.startswith(key) and len(key) > len(stated) / 2:
            above = [replace(each, kind="prose") if each.kind == "heading" else each for each in blocks[:i]]
            return [*above, replace(block, kind="title"), *blocks[i + 1 :]]
        if (length := length + len(block.text)) > 300:
            break
    return list(blocks)


def _without_afterword(blocks: Sequence[Block]) -> Sequence[Block]:
    """Without "Related stories" and the like, where they close the page."""
    total, length = sum(len(block.text) for block in blocks), 0
    for i, block in enumerate(blocks):
        if (
            block.kind == "heading"
            and length > max(0.6 * total, total - 3000)
            and _AFTERWORD.fullmatch(block.text)
        ):
            return blocks[:i]
        length += len(block.text)
    return blocks
