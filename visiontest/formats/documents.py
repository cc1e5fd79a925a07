"""Versioned JSON documents, laid out so that a diff shows one fact on a line."""

import json
from pathlib import Path
from typing import Any

from visiontest.base.errors import InputError
from visiontest.formats.text import read_text


def dump_document(document: dict[str, Any]) -> str:
    """`LineByLine` containers get a line for each entry; everything else stays on one."""
    return _dump(LineByLine(document), 0) + "\n"


class LineByLine:
    def __init__(self, content: dict[str, Any] | list[Any]) -> None:
        self.content = content


def _dump(value: Any, depth: int) -> str:
    if not isinstance(value, LineByLine):
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
    content, indent = value.content, "  " * depth
    if not content:
        return json.dumps(content)
    if isinstance(content, dict):
        brackets, lines = ("{}", [f"{_dump(key, 0)}: {_dump(part, depth + 1)}" for key, part in content.items()])
    else:
        brackets, lines = "[]", [_dump(part, depth + 1) for part in content]
    body = ",\n".join(f"{indent}  {line}" for line in lines)
    return f"{brackets[0]}\n{body}\n{indent}{brackets[1]}"


def read_document(path: Path, versions: dict[str, int]) -> dict[str, Any]:
    """A document of one of the formats in `versions`, which gives the newest version of each."""
    try:
        document = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}: not valid JSON ({error.msg}). "
            "If it is cut off or holds a merge conflict, restore it or write it again."
        ) from None
    kind = document.get("format") if isinstance(document, dict) else None
    if not isinstance(kind, str) or kind not in versions:
        raise InputError(f"{path} is not a {' or '.join(versions)} file. Pass a file that visiontest wrote.")
    if document.get("version") not in range(1, versions[kind] + 1):
        raise InputError(
            f"{path} has format version {document.get('version')!r}, and this visiontest reads up to "
            f"{versions[kind]}. Upgrade visiontest."
        )
    return document
