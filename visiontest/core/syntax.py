"""A user's function as its syntax tree, and the user's other code that it calls."""

import ast
import functools
import inspect
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType, ModuleType
from typing import Any

from visiontest.base.user_code import is_users, names_of

_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
# These do not bear on what a function computes.
_IGNORED_FIELDS = ("annotation", "returns", "kind", "type_comment", "ctx")
_CHANGING_METHODS = ("add", "append", "clear", "extend", "insert", "pop", "setdefault", "update")


def tree_text(code: CodeType) -> str:
    """The same whatever the comments, docstrings, quotes, line breaks and version of Python. Empty without source."""
    return _as_text(_tree(code) or [])


def written_names(code: CodeType) -> set[str]:
    """The variables that the function changes, such as a cache or a counter."""
    names: set[str] = set()
    for node in ast.walk(tree) if (tree := _tree(code)) else ():
        if isinstance(node, ast.Global | ast.Nonlocal):
            names.update(node.names)
        elif (isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load)) or (
            isinstance(node, ast.Attribute) and node.attr in _CHANGING_METHODS
        ):
            names.add(ast.unparse(node.value))
    return names


def with_members(variables: Mapping[str, Any], code: CodeType) -> dict[str, Any]:
    """The variables, and what the function takes from those that are the user's modules, as `helpers.overlap`."""
    found = dict(variables)
    nodes = list(ast.walk(tree)) if (tree := _tree(code)) else []
    for node in reversed(nodes):  # so that `a.b` comes before `a.b.c`
        if isinstance(node, ast.Attribute):
            owner = found.get(ast.unparse(node.value))
            if issubclass(type(owner), ModuleType) and is_users(names_of(owner).get("__name__")):
                found[ast.unparse(node)] = names_of(owner).get(node.attr)
    return found


def users_functions(name: str, value: Any) -> Iterator[tuple[str, FunctionType]]:
    """The function behind a variable, through decorators, or the methods of a class."""
    if isinstance(value, functools.partial):
        yield from users_functions(name, value.func)
    elif inspect.ismethod(value) or isinstance(value, staticmethod | classmethod):
        yield from users_functions(name, value.__func__)
    elif inspect.isclass(value):
        for member, method in vars(value).items() if is_users(value.__module__) else ():
            yield from () if inspect.isclass(method) else users_functions(f"{name}.{member}", method)
    elif (wrapped := inspect.getattr_static(value, "__wrapped__", None)) is not None:
        yield from users_functions(name, wrapped)
    elif inspect.isfunction(value) and is_users(value.__module__) and _tree(value.__code__):
        yield name, value


def _tree(code: CodeType) -> _Function | None:
    try:
        lines, _ = inspect.findsource(code)
        starting_here = _functions_by_line("".join(lines)).get((code.co_firstlineno, code.co_name), [])
    except (OSError, SyntaxError):
        return None
    # Of several lambdas on a line, it is the innermost that holds its instructions.
    return max(reversed(starting_here), key=lambda node: _instructions_in(node, code), default=None)


@functools.lru_cache(maxsize=64)
def _functions_by_line(source: str) -> dict[tuple[int, str], list[_Function]]:
    found: dict[tuple[int, str], list[_Function]] = {}
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, _Function):
            first = min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])
            found.setdefault((first, getattr(node, "name", "<lambda>")), []).append(node)
    return found


def _instructions_in(node: _Function, code: CodeType) -> int:
    if not isinstance(node, ast.Lambda):
        return 0
    start, end = (node.body.lineno, node.body.col_offset), (node.body.end_lineno, node.body.end_col_offset)
    places = (place for place in code.co_positions() if None not in place)
    return sum(start <= (line, column) and (last, stop) <= end for line, last, column, stop in places)  # type: ignore[operator]


def _as_text(node: Any) -> str:
    """Unlike `ast.dump`, it leaves out empty fields, which each version of Python adds to."""
    if isinstance(node, list):
        return ", ".join(filter(None, map(_as_text, node)))
    if not isinstance(node, ast.AST):
        return ascii(node)
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):  # a docstring
        return ""
    fields = dict(ast.iter_fields(node))
    if isinstance(node, ast.JoinedStr):  # some versions pad an f-string with empty text
        fields["values"] = [part for part in node.values if getattr(part, "value", None) != ""]
    stated = {name: value for name, value in fields.items() if name not in _IGNORED_FIELDS and value not in (None, [])}
    return f"{type(node).__name__}({', '.join(f'{name}=[{_as_text(stated[name])}]' for name in sorted(stated))})"
