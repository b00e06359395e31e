"""Vue, Svelte and Astro files: script blocks amid markup."""

import re

from xxhash import xxh3_64_hexdigest

from wakeline.code.facts import WHOLE_MODULE, Import, ModuleFacts
from wakeline.code.languages.assemble import assemble, find_words
from wakeline.code.languages.script.modules import elide_imports_of_types
from wakeline.code.languages.walk import Walk

_SCRIPT = re.compile(
    rb"""(?ms)\A\s*---\n(.*?)^---|^[ \t]*<script(?![^>]*json)(?:[^>"']"""
    rb"""|"[^"]*"|'[^']*')*+(?<!/)>(.*?)</script>"""
)
_TAG = re.compile(rb"<([a-z]\w*(?:-\w+)*)")
_IMPORT = re.compile(rb"""(?:\bimport\(|<script[^>]* src=)["']([^"']+)["']""")


def script_of(source: bytes) -> bytes:
    """The script blocks, each on the lines that it has in the file."""
    pieces, position = [], 0
    for found in _SCRIPT.finditer(source):
        start, end = found.span(found.lastindex or 0)
        pieces += [b"\n" * source.count(b"\n", position, start), source[start:end]]
        position = end
    return b"".join(pieces) + b"\n" * source.count(b"\n", position)


def markup_of(source: bytes) -> bytes:
    return _SCRIPT.sub(lambda found: found[0] if not found[found.lastindex or 0].strip() else b"", source)


def facts_of(walk: Walk, markup: bytes) -> ModuleFacts:
    """Any word of the markup may be a name or a member. `<my-table>` is `MyTable`, and `$cart` is `cart`."""
    words = {word.lstrip(b"$") for word in find_words(markup.decode(errors="replace").encode())}
    words |= {
        b"".join(part[:1].upper() + part[1:] for part in tag.split(b"-")) for tag in _TAG.findall(markup)
    }
    walk.module.reads += [spelling for word in sorted(words) if word for spelling in (word, b"." + word)]
    walk.imports += [
        Import(path.decode(), 1, "deferred", [(WHOLE_MODULE, "")]) for path in _IMPORT.findall(markup)
    ]
    # What a component declares are its properties, and the file itself is its default export.
    walk.module.reads += [name.encode() for name in (walk.exports or {}).values()]
    walk.export("default", "default")
    walk.values.clear()
    elide_imports_of_types(walk)
    facts = assemble(walk)
    facts.fingerprint = xxh3_64_hexdigest(facts.fingerprint.encode() + b"".join(markup.split()))
    return facts
