"""The languages that are read."""

from wakeline.code.language import Language
from wakeline.code.languages.python.language import Python
from wakeline.code.languages.script.language import Script

LANGUAGES: tuple[Language, ...] = (Python(), Script())
BY_ENDING = {ending: language for language in LANGUAGES for ending in language.names}
LANGUAGE_NAMES = "Python, TypeScript, JavaScript, Go, Rust, Java or C#"
