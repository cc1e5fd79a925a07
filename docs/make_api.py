"""Write docs/api.md from the public names' signatures and docstrings: python docs/make_api.py"""

import inspect
import re
from pathlib import Path

import visiontest as vt

MODULES = ("", "evaluate", "datasets", "algorithms", "degradations", "metrics", "search", "strategies", "views")
INTRODUCTION = """\
# API reference

Every public name, with the first paragraph of its docstring; `help()` gives the rest. A name that is not listed here
is private. `import visiontest as vt` loads each part on first use. This page is made by `python docs/make_api.py`.
"""


def public_names():
    """Each public object by its dotted name."""
    for name in MODULES:
        module = getattr(vt, name) if name else vt
        for member in sorted(module.__all__, key=str.casefold):
            if not inspect.ismodule(thing := getattr(module, member)):
                yield ".".join(filter(None, ["vt", name, member])), thing


class Shown(str):
    __repr__ = str.__str__


def signature(thing):
    if inspect.isclass(thing) and (issubclass(thing, Exception) or thing is vt.Result):
        return ""
    parameters = []
    for parameter in inspect.signature(thing).parameters.values():
        if parameter.name != "self" and not parameter.name.startswith("_"):
            default = parameter.default
            if default is not parameter.empty and (len(repr(default)) > 40 or "<" in repr(default)):
                default = Shown("...")
            parameters.append(parameter.replace(annotation=parameter.empty, default=default))
    return str(inspect.Signature(parameters))


def summary(thing):
    text = inspect.getdoc(thing) or ""
    generated = re.match(rf"{getattr(thing, '__name__', '')}\(", text)  # what dataclasses put in
    return "" if generated else " ".join(text.split("\n\n")[0].split())


def members(thing):
    """A class's public methods and properties, with those that it inherits from this package's private classes."""
    for base in reversed(thing.__mro__) if inspect.isclass(thing) else ():
        if base is thing or (base.__module__.startswith("visiontest.") and not hasattr(vt, base.__name__)):
            for name, member in vars(base).items():
                if name[0] != "_" and (inspect.isroutine(member) or isinstance(member, property)):
                    yield name, getattr(thing, name)


def page():
    lines, heading = [INTRODUCTION], None
    for name, thing in public_names():
        if (module := name.rpartition(".")[0]) != heading:
            lines.append(f"\n## `{(heading := module)}`\n")
        lines.append(f"- `{name}{signature(thing)}`\\\n  {summary(thing)}")
        for member, value in members(thing):
            lines.append(f"  - `{member}{signature(value) if callable(value) else ''}`: {summary(value)}")
    return "\n".join(lines).replace("\n\n\n", "\n\n") + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(page(), "utf-8")
