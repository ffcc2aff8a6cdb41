"""What every HTML page shares: the palette, the layout of a list beside a text, and filling a template."""

from typing import Any

import jinja2


def render_page(package: str, **values: Any) -> str:
    """The `page.html` of `package`, which may include the files that lie here."""
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(name, ".") for name in (package, __name__)]),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template("page.html").render(**values)
