"""How another machine can install this very copy of visiontest, which no package index has."""

import base64
import hashlib
import io
import json
import re
import zipfile
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from visiontest.base.errors import InputError
from visiontest.formats.git import Repository

_PACKAGE = Path(__file__).parents[1]


def public_address() -> str | None:
    """For pip, from the installer's record (PEP 610). None where this copy exists on this machine alone."""
    origin = json.loads(metadata.distribution("visiontest").read_text("direct_url.json") or "{}")
    url = origin.get("url", "file:")
    inside = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
    if url.startswith("file:"):
        return _pushed_commit(Path(url2pathname(urlsplit(url).path))) if "dir_info" in origin else None
    if vcs := origin.get("vcs_info"):
        return f"{vcs['vcs']}+{_without_login(url)}@{vcs['commit_id']}{inside}"
    return _without_login(url) + inside


def _pushed_commit(folder: Path) -> str | None:
    with suppress(InputError):
        clone = Repository.around(folder)
        # The short form of an ssh address is git@host:path.
        url = re.sub(r"^[\w.-]+@([\w.-]+):/?", r"https://\1/", clone.text("config", "remote.origin.url"))
        is_pushed = clone.text("branch", "--remotes", "--contains", "HEAD", "--list", "origin/*")
        is_edited = clone.text("status", "--porcelain", "--", "visiontest", "pyproject.toml")
        if clone.root == folder.resolve() and url.startswith("https://") and is_pushed and not is_edited:
            return f"git+{_without_login(url)}@{clone.commit_at('HEAD')}"
    return None


def _without_login(url: str) -> str:
    """A token must not get into the user's repository."""
    return re.sub(r"^(https?://)[^/]*@", r"\1", url)


def wheel() -> tuple[str, bytes]:
    """The name and content of a wheel of the installed files."""
    installed = metadata.distribution("visiontest")
    stem = f"visiontest-{installed.version}"
    own = (file for file in sorted(_PACKAGE.rglob("*")) if file.is_file() and "__pycache__" not in file.parts)
    files = {file.relative_to(_PACKAGE.parent).as_posix(): file.read_bytes() for file in own}
    for name in ("METADATA", "WHEEL", "entry_points.txt", "licenses/LICENSE"):
        if (text := installed.read_text(name)) is not None:
            files[f"{stem}.dist-info/{name}"] = text.encode()
    record = [f"{name},sha256={_digest(content)},{len(content)}\n" for name, content in files.items()]
    files[f"{stem}.dist-info/RECORD"] = "".join([*record, f"{stem}.dist-info/RECORD,,\n"]).encode()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return f"{stem}-py3-none-any.whl", buffer.getvalue()


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
