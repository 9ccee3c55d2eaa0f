"""Files that sum up many targets. Like any artifact, each is made again only when it is stale or damaged."""

from collections.abc import Callable, Iterable
from pathlib import Path

from harness.evidence.files import fresh_stamp, write_json, write_page
from harness.graph.code import roots


def ensure_pages(
    folder: Path, templates: dict[str, str], made_from: str, values: Callable[[], dict[str, object]]
) -> None:
    """Takes each page's template by the page's name."""
    for name in stale_pages(folder, templates, made_from):
        from harness.report.html import render_html
        from harness.report.rendering import render_markdown

        render = render_markdown if name.endswith(".md") else render_html
        write_page(folder / name, render(templates[name], **values()), _page_inputs(made_from))


def stale_pages(folder: Path, names: Iterable[str], made_from: str) -> list[str]:
    return [name for name in names if not fresh_stamp(folder / name, _page_inputs(made_from))]


def ensure_result[T](path: Path, made_from: str, kind: type[T], work_out: Callable[[], T]) -> tuple[T, str]:
    """Returns the result and its seal. Keeping it as JSON spares a run with nothing to do from loading SciPy."""
    from pydantic import TypeAdapter

    adapter, inputs = TypeAdapter(kind), {"results": made_from, "evaluator": roots.SUM_UP.digest}
    if stamp := fresh_stamp(path, inputs):
        return adapter.validate_json(path.read_bytes()), stamp.seal
    result = work_out()
    return result, write_json(path, adapter.dump_python(result, mode="json"), inputs, {}).seal


def _page_inputs(made_from: str) -> dict[str, str]:
    return {"results": made_from, "templates": roots.RENDER_SUMMARY.digest}
