"""The languages that are read."""

from wakeline.code.language import Language
from wakeline.code.languages.csharp.language import CSharp
from wakeline.code.languages.go.language import Go
from wakeline.code.languages.java.language import Java
from wakeline.code.languages.python.language import Python
from wakeline.code.languages.rust.language import Rust
from wakeline.code.languages.script.language import Script

LANGUAGES: tuple[Language, ...] = (Python(), Script(), Go(), Rust(), Java(), CSharp())
BY_ENDING = {ending: language for language in LANGUAGES for ending in language.names}
LANGUAGE_NAMES = f"{', '.join(one.title for one in LANGUAGES[:-1])} or {LANGUAGES[-1].title}"
