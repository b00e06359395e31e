"""What a path says of a file: a test, a document, a scratch file, something that a build makes."""

import re

from wakeline.process.operations.paths import is_within
from wakeline.process.vocabulary import vocabulary

_TEMPORARY = ("/tmp", "/var/tmp", "/private/tmp", "/var/folders", "/private/var/folders", "/dev", "/run")
_REGENERATED = vocabulary("""
    build _build builds dist target out output outputs obj bin node_modules __pycache__ venv env coverage
    htmlcov tmp temp cache caches logs log vendor generated gen pods deriveddata next nuxt turbo tox gradle
    site-packages dist-packages eggs egg-info pyc o so lists scratch bak backup old
""")
_MADE_BY_TOOLS = vocabulary("""
    .svelte-kit .angular .astro .docusaurus .expo .vite .dart_tool .terraform .serverless .aws-sam .nx .nox
    .hypothesis .stack-work .nyc_output test-results testresults playwright-report blob-report
    allure-results storybook-static _site cdk.out bower_components
""")
_CODE = vocabulary("""
    py pyx js jsx mjs cjs ts tsx vue svelte go rs c h cc cpp hpp java kt scala swift m cs rb php sh bash
    sql lua pl r jl ex exs erl hs ml zig dart clj scm
""")


def is_temporary(path: str, work_folder: str | None) -> bool:
    """Under a system folder for scratch files, unless the project itself lives there."""
    if work_folder and work_folder not in ("/", *_TEMPORARY) and is_within(path, work_folder):
        return False
    return any(is_within(path, folder) for folder in _TEMPORARY)


def is_regenerated(path: str, work_folder: str | None) -> bool:
    """Build output, caches and installed packages, which a command brings back."""
    parts = path.removeprefix(work_folder or "").lower().split("/")
    words = [part.lstrip(".") for part in parts] + re.split(r"[._-]", parts[-1]) + [parts[-1][-8:]]
    return not (_REGENERATED.isdisjoint(words) and _MADE_BY_TOOLS.isdisjoint(parts))


def is_code(path: str) -> bool:
    return path.rpartition(".")[2].lower() in _CODE


def is_test(path: str) -> bool:
    *folders, name = path.split("/")
    named = re.search(r"^tests?[_.]|[_.](?:test|spec)s?\.\w+$|[a-z]Tests?\.\w+$", name) is not None
    return is_code(path) and (named or not {"tests", "test", "__tests__", "spec"}.isdisjoint(folders[-3:]))
