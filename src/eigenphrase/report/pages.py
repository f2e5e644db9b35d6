"""A result as one HTML file that opens offline, or as a table in a notebook."""

from eigenphrase.files import StrPath
from eigenphrase.outputs import check_output, write_output
from eigenphrase.report.album import Album
from eigenphrase.report.layout import Views
from eigenphrase.report.templating import render, script_digest, verbatim

_NOTEBOOK_PIXELS = 128


def write_report(result: object, views: Views, path: StrPath) -> None:
    check_output(path, "report")
    album = Album()
    page = views.page(result, album)
    script = verbatim("dialog.js", "report.js")
    html = render(
        "page.html",
        page=page,
        thumbnails=album.thumbnails(480 if len(album) <= 100 else 320 if len(album) <= 300 else 224),
        stylesheet=verbatim("report.css"),
        script=script,
        script_digest=script_digest(script),
    )
    with write_output(path, "report") as temporary:
        temporary.write_bytes(html.encode())


def notebook_html(result: object, views: Views) -> str:
    """A fragment with no script and no style sheet, which takes its colours from the notebook."""
    album = Album()
    summary = views.summary(result, album)
    return str(render("notebook.html", summary=summary, thumbnails=album.thumbnails(_NOTEBOOK_PIXELS)))
