"""Rewriting one of the portal's pages for a folder on a disk."""

from collections.abc import Callable
from dataclasses import dataclass, field
from html import escape
from html.parser import HTMLParser
from urllib.parse import urlencode

Attributes = dict[str, str | None]
# From an address on the portal to the one in the copy, or None where the copy does not have it.
Locate = Callable[[str], str | None]

_ADDRESSES = ("href", "src", "data-vega")
_LIVE = ("data-live", "data-live-along", "data-page", "data-sign-in")
_MOST_CHOICES = 25


@dataclass
class _Choice:
    label: str
    name: str = ""
    chosen: str = ""
    options: list[list[str]] = field(default_factory=list)  # value and text


def for_disk(html: str, locate: Locate) -> str:
    """Sign-in controls and polling go, a filter becomes links, and a link that would lead nowhere, text."""
    rewriter = _Rewriter(locate)
    rewriter.feed(html)
    rewriter.close()
    return "".join(rewriter.out)


class _Rewriter(HTMLParser):
    def __init__(self, locate: Locate) -> None:
        super().__init__()
        self.locate = locate
        self.out: list[str] = []
        self.dropping: str | None = None  # the tag whose end is awaited; none of these nests in itself
        self.form: Attributes = {}
        self.choices: list[_Choice] = []
        self.form_text = ""  # which of the form's tags the next text belongs to
        self.in_menu = False
        self.link_is_text = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value for name, value in attrs if name not in _LIVE}
        if self.dropping:
            return self._in_form(tag, given) if self.form else None
        if tag == "form" or (tag == "nav" and given.get("aria-label") == "Account"):
            self.dropping, self.form = tag, given if given.get("method") == "get" else {}
            return None
        if tag in ("nav", "footer"):
            self.in_menu = "crumbs" not in (given.get("class") or "")
        for name in _ADDRESSES:
            address = given.get(name) or ""
            if address.startswith("/") and not address.startswith("//"):
                given[name] = self.locate(address)
        if tag == "a" and "href" in given and given["href"] is None:
            if given.get("class") == "brand":
                return self.out.append('<a class="brand">')
            is_control = "button" in (given.get("class") or "").split() or self.in_menu
            self.dropping, self.link_is_text = ("a", False) if is_control else (None, True)
            return None
        written = (
            f" {name}" if value is None else f' {name}="{escape(value)}"' for name, value in given.items()
        )
        return self.out.append(f"<{tag}{''.join(written)}>")

    def handle_endtag(self, tag: str) -> None:
        self.form_text = ""
        if self.dropping == tag:
            self.out.append(self._choices_as_links())
            self.dropping, self.form, self.choices = None, {}, []
        elif tag == "a" and self.link_is_text:
            self.link_is_text = False
        elif not self.dropping:
            self.in_menu &= tag not in ("nav", "footer")
            self.out.append(f"</{tag}>")

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)
        if not self.dropping:
            self.out[-1] = f"{self.out[-1].removesuffix('>')}/>"

    def handle_data(self, data: str) -> None:
        if not self.dropping:
            self.out.append(data if self.cdata_elem == "script" else escape(data, quote=False))
        elif self.form_text == "label":
            self.choices[-1].label += data
        elif self.form_text == "option":
            self.choices[-1].options[-1][1] += data

    def handle_decl(self, decl: str) -> None:
        self.out.append(f"<!{decl}>")

    def _in_form(self, tag: str, given: Attributes) -> None:
        self.form_text = tag
        if tag == "label":
            self.choices.append(_Choice(""))
        elif tag == "select":
            self.choices[-1].name = given.get("name") or ""
        elif tag == "option":
            self.choices[-1].options.append([given.get("value") or "", ""])
            if "selected" in given:
                self.choices[-1].chosen = given.get("value") or ""

    def _choices_as_links(self) -> str:
        chosen, rows = {choice.name: choice.chosen for choice in self.choices}, []
        for choice in self.choices:
            links = []
            for place, (value, text) in enumerate(choice.options):
                if place >= _MOST_CHOICES and value != choice.chosen:
                    continue
                query = urlencode(
                    {name: each for name, each in (chosen | {choice.name: value}).items() if each}
                )
                if address := self.locate(f"{self.form['action']}?{query}"):
                    current = ' aria-current="true"' if value == choice.chosen else ""
                    links.append(f'<a href="{escape(address)}"{current}>{escape(text)}</a>')
            label = escape(choice.label.strip())
            if links:
                title = f'<b style="align-self: center">{label}</b>'
                rows.append(f'<nav class="pills" aria-label="{label}">{title}{"".join(links)}</nav>')
        return "".join(rows)
