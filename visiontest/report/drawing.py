"""Specifications to pictures, and the script that makes them interactive."""

import json
import re
from importlib import metadata

from visiontest.formats.cache import cached
from visiontest.report.specs import Spec

_UNSEEN = re.compile(r' (pointer-events="none"|opacity="1"|aria-hidden="true"|class="[^"]*"|role="[^"]*")')


def to_svg(spec: Spec) -> str:
    import vl_convert

    still = dict(spec)
    if "layer" in spec:
        still["layer"] = [layer for layer in spec["layer"] if "hover" not in layer["mark"].values()]
    return vl_convert.vegalite_to_svg(still, allowed_base_urls=[])


def inline_svg(spec: Spec, prefix: str) -> str:
    """For a page that holds many: ids are made unique, and what no screen shows is dropped."""
    svg = re.sub(r'(?<=id=")(?=clip|gradient)|(?<=="url\(#)', prefix, to_svg(spec))
    svg = re.sub(r'<path class="(back|fore)ground"[^<>]*display="none"[^<>]*/>', "", svg)
    svg = re.sub(r"<[^<>]+>", lambda tag: _UNSEEN.sub("", tag[0]), svg)
    return re.sub(r'(?<= d=")[^"<>]*|(?<= transform=")[^"<>]*', lambda m: re.sub(r"(\.\d\d)\d+", r"\1", m[0]), svg)


def image_files(spec: Spec) -> dict[str, bytes]:
    """The chart by file suffix; the PNG prints at 300 dpi."""
    import vl_convert

    svg = to_svg(spec)
    return {".svg": svg.encode(), ".png": vl_convert.svg_to_png(svg, ppi=300), ".pdf": vl_convert.svg_to_pdf(svg)}


def script_data(spec: Spec) -> str:
    """JSON that cannot end the script element that holds it."""
    return json.dumps(spec, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def vega_bundle() -> str:
    """Vega, Vega-Lite and Vega-Embed as one offline script. Building it takes seconds, so it is cached."""

    def build() -> str:
        import vl_convert

        return vl_convert.javascript_bundle("window.vtEmbed = vegaEmbed;").replace("</script", "<\\/script")

    return cached("scripts", f"vega 1 {metadata.version('vl-convert-python')}", build)
