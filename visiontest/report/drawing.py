"""Specifications to pictures, and the script that makes them interactive."""

import json
import re
from importlib import metadata
from typing import Any

from visiontest.formats.cache import cached, is_cached
from visiontest.formats.markup import printable
from visiontest.report.converter import Converter
from visiontest.report.specs import Spec

_BUNDLE = ("javascript_bundle", "window.vtEmbed = vegaEmbed;")
_UNSEEN = re.compile(r' (pointer-events="none"|opacity="1"|aria-hidden="true"|class="[^"]*"|role="[^"]*")')


def _printable(part: Any) -> Any:
    """SVG cannot hold control characters."""
    if isinstance(part, dict):
        return {key: _printable(value) for key, value in part.items()}
    if isinstance(part, list | tuple):
        return [_printable(value) for value in part]
    return printable(part) if isinstance(part, str) else part


def to_svg(spec: Spec, converter: Converter) -> str:
    still = _printable(spec)
    if "layer" in spec:
        still["layer"] = [layer for layer in still["layer"] if "hover" not in layer["mark"].values()]
    return converter.call("vegalite_to_svg", still, allowed_base_urls=[])


def inline_svg(spec: Spec, prefix: str, converter: Converter) -> str:
    """For a page that holds many: ids are made unique, and what no screen shows is dropped."""
    svg = re.sub(r'(?<=id=")(?=clip|gradient)|(?<=="url\(#)', prefix, to_svg(spec, converter))
    svg = re.sub(r'<path class="(back|fore)ground"[^<>]*display="none"[^<>]*/>', "", svg)
    svg = re.sub(r"<[^<>]+>", lambda tag: _UNSEEN.sub("", tag[0]), svg)
    return re.sub(r'(?<= d=")[^"<>]*|(?<= transform=")[^"<>]*', lambda m: re.sub(r"(\.\d\d)\d+", r"\1", m[0]), svg)


def image_files(spec: Spec, converter: Converter) -> dict[str, bytes]:
    """The chart by file suffix; the PNG prints at 300 dpi."""
    svg = to_svg(spec, converter)
    png, pdf = converter.call("svg_to_png", svg, ppi=300), converter.call("svg_to_pdf", svg)
    return {".svg": svg.encode(), ".png": png, ".pdf": pdf}


def script_data(spec: Spec) -> str:
    """JSON that cannot end the script element that holds it."""
    return json.dumps(_printable(spec), separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def vega_bundle(converter: Converter) -> str:
    """Vega, Vega-Lite and Vega-Embed as one offline script. Building it takes seconds, so it is cached."""

    def build() -> str:
        return converter.call(*_BUNDLE).replace("</script", "<\\/script")

    return cached("scripts", _bundle_key(), build)


def warmed_converter() -> Converter:
    """One that loads Vega, and builds the script if need be, while the caller does something else."""
    converter = Converter()
    converter.begin("vegalite_to_svg", {"mark": "point", "title": "Loads the fonts too"}, allowed_base_urls=[])
    if not is_cached("scripts", _bundle_key()):
        converter.begin(*_BUNDLE)
    return converter


def _bundle_key() -> str:
    return f"vega 1 {metadata.version('vl-convert-python')}"
