"""The packages that a Python project declares, and the names by which they are imported."""

import re
import tomllib
from contextlib import suppress

_NAME = re.compile(r"[A-Za-z][\w.-]*")
_AFFIX = re.compile(r"^(?:python|py)_?(?=...)|_?(?:python|py|binary|sdk|cpu|headless|client|\d+)$")
# Where the name of the import says little about that of the package.
_PROVIDERS = {
    "PIL": "pillow",
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "bson": "pymongo",
    "Crypto": "pycryptodome",
    "cv2": "opencv",
    "fitz": "pymupdf",
    "git": "gitpython",
    "google": "protobuf",
    "grpc": "grpcio",
    "MySQLdb": "mysqlclient",
    "mpl_toolkits": "matplotlib",
    "pkg_resources": "setuptools",
    "rest_framework": "djangorestframework",
    "corsheaders": "django_cors_headers",
    "skimage": "scikit_image",
    "sklearn": "scikit_learn",
    "win32api": "pywin32",
    "win32com": "pywin32",
}
# Frameworks whose own manuals import these without declaring them.
_BROUGHT_BY = {
    "pydantic": ("fastapi", "sqlmodel", "pydantic_settings"),
    "starlette": ("fastapi",),
    "werkzeug": ("flask",),
    "jinja2": ("flask",),
    "click": ("flask", "typer"),
    "botocore": ("boto3",),
    "asgiref": ("django",),
    "sqlalchemy": ("sqlmodel", "flask_sqlalchemy"),
}


def normalised(name: str) -> str:
    return re.sub(r"[-.]", "_", name.lower())


def words_of(manifest: str) -> set[str]:
    """Any of them may be a declared package, in whichever table or format."""
    return {
        normalised(name)
        for line in manifest.splitlines()
        for name in _NAME.findall(line.partition(" #")[0])
        if not line.lstrip().startswith("#")
    }


def provides(package: str, imported: str) -> bool:
    """`package` is normalised, and `imported` is the first part of an import."""
    name = normalised(_PROVIDERS.get(imported, imported))
    if normalised(imported) in (package, *package.split("_")) or package.startswith(name):
        return True
    return _AFFIX.sub("", package).replace("_", "") == _AFFIX.sub("", name).replace(
        "_", ""
    ) or name.startswith(f"{package}_")


def is_available(imported: str, packages: set[str]) -> bool:
    return any(provides(package, imported) for package in packages) or not packages.isdisjoint(
        _BROUGHT_BY.get(imported, ())
    )


def runtime_requirements(path: str, text: str) -> list[str]:
    """Those that every install gets, as they are written."""
    entries: list[str] = []
    if path.endswith("pyproject.toml"):
        with suppress(tomllib.TOMLDecodeError, RecursionError, KeyError, TypeError):
            entries = list(map(str, tomllib.loads(text)["project"]["dependencies"]))
    return [found[0] for entry in entries if (found := _NAME.match(entry))]
