"""Finding keys, tokens and passwords in text, by their shape or their name."""

import re
from collections.abc import Iterator, Mapping
from functools import cache

_Span = tuple[int, int]

_OPTIONS = r"[^\n;|&]{0,200}?\s"
_WORD = r"[\"']?(?![$<-]|\[masked)(?P<secret>[^\s\"'`;]{4,200}+)"
_LITERAL = r"[\"'](?![$<{]|\[masked)(?P<secret>[^\"'\n]{4,200}+)[\"']"
# Each pattern runs only on text that holds one of its clues, in any letter case. Every repeat in a
# pattern is bounded or possessive. The group `secret` is masked, or else the whole match.
_SHAPES: tuple[tuple[str, str], ...] = (
    (
        "-----begin",
        r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----[\s\S]*?(?:-----END [A-Z0-9 ]{0,40}-----|\Z)",
    ),
    ("sk- sk_ rk- rk_", r"(?<![A-Za-z0-9])[sr]k[-_](?=[\w-]{0,80}?(?:[A-Z0-9]|[a-z]{20}))[\w-]{16,}+"),
    (
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ npm_ hf_ gsk_ whsec_ dop_v1_ shpat_ "
        "shpss_ lin_api_ sbp_ ntn_ r8_",
        r"(?:gh[pousr]|github_pat|npm|hf|gsk|whsec|dop_v1|shpat|shpss|lin_api|sbp|ntn|\br8)_"
        r"(?=(?:[A-Za-z0-9]{0,19}+_){0,3}[A-Za-z0-9]{20})\w++",
    ),
    (
        "glpat- glrt- gldt- glptt- xox xapp- pypi-age sq0 dp.st. hvs.",
        r"(?:gl(?:pat|rt|dt|ptt)-|xox[abeprs]-|xapp-\d|pypi-AgE|sq0(?:atp|csp)-|\bdp\.st\.|\bhvs\.)[\w.-]{20,}+",
    ),
    ("xai- pplx-", r"(?:xai|pplx)-[A-Za-z0-9]{20,}+"),
    ("akia asia akc", r"(?:AKIA|ASIA)[A-Z0-9]{16}|\bAKC[A-Za-z0-9]{40,}+"),
    ("aiza", r"AIza[\w-]{30,}+"),
    ("ya29. sg.", r"(?:ya29|SG)\.[\w.-]{30,}+"),
    ("eyj", r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+"),
    ("sk", r"\bSK[0-9a-f]{32}\b"),
    (".g", r"\b[MNO][\w-]{23,25}\.G[\w-]{5}\.[\w-]{27,}+"),
    # A random word that is assigned to any name. Hashes have no capitals, and names and paths few digits.
    (
        "\" '",
        r"[=:] ?[\"'](?=[A-Za-z0-9+/]{32})(?=(?:[A-Za-z+/]{0,40}+\d){3})(?=[^\"']{0,100}?[a-z][A-Z]{2})"
        r"(?P<secret>[A-Za-z0-9+/]{32,100}+={0,2})[\"']",
    ),
    ("-us", r"\b[0-9a-f]{32}-us\d{1,2}\b"),
    (":aa", r"\d{8}:(?P<secret>AA[\w-]{30,}+)"),
    (
        "hooks.slack /api/webhooks/",
        r"hooks\.slack\.com/services/[\w/]++|/api/webhooks/\d++/(?P<secret>[\w-]{30,}+)",
    ),
    # A password may hold a slash or an at sign. A port before a path is no password.
    ("://", r"://[^\s/:@]{0,100}+:(?!\d{1,5}[/?]|\$)(?P<secret>[^\s\"']{1,200})(?=@[\w\[])"),
    ("://", r"://(?=[a-z_-]{0,100}+[\dA-Z])(?P<secret>[\w-]{20,200}+)(?=@)"),
    (
        "bearer authorization",
        r"(?i)(?:\bbearer\s{1,3}|authorization\\?[\"']?\s{0,3}[:=]\s{0,3}\\?[\"']?(?:basic|token)\s{1,3})"
        r"(?!(?-i:[A-Z]?[a-z]{1,14})(?:[\s.,]|$))(?P<secret>[\w.~+/=-]{8,}+)",
    ),
    ("authorization:", r"(?i)authorization: ?(?=[\w.~+/=-]{16})(?P<secret>[^\s\"'\\]++)"),
    ("cookie", r"(?i)\bcookie\\?[\"']?: ?\\?[\"']?(?=[\w.-]{1,60}+=|[\w.~+/=-]{16})(?P<secret>[^\n\"'\\]++)"),
    (
        "curl",
        r"\bcurl\b[^\n]{0,200}?\s(?:-u|--user)[\s=]{0,3}[\"']?[^\s:]{1,100}+:(?!\$)(?P<secret>[^\s\"']++)",
    ),
    (
        "mysql mariadb sshpass login mongo redis-cli aws_secret sqlcmd",
        rf"\b(?:(?:mysql|mariadb){_OPTIONS}-p|sqlcmd{_OPTIONS}-P ?|redis-cli{_OPTIONS}-a\s{{1,3}}"
        rf"|(?:sshpass\s|(?:(?:docker|podman|az|oc) login|mongo(?:sh|dump|restore)){_OPTIONS})-p\s{{0,3}}"
        rf"|aws_secret_access_key {{1,3}}(?=[\w/+]{{20}})){_WORD}",
    ),
    (
        "requirepass storepass -keypass -securestring",
        rf"(?:requirepass|-(?:src|dest)?(?:store|key)pass|-SecureString(?: -String)?) {_WORD}",
    ),
    ("--body", rf"\bgh secret set{_OPTIONS}--body[ =]{_WORD}"),
    (
        "-stdin -with-token sudo chpasswd secret",
        rf"\b(?:echo(?: -n)?|printf(?: [\"']?%s[\"']?)?) {_WORD}[\"']? ?\| ?(?:sudo -S|(?:sudo )?chpasswd"
        rf"|[\w-]{{1,20}}+{_OPTIONS}(?:--password-stdin|--with-token|secret (?:set|put|create)))",
    ),
    ("jwt.", r"\bjwt\.(?:sign|verify|encode|decode)\((?:\{[^{}]{0,200}+\}|[\w.]{1,60}+), ?" + _LITERAL),
    # A user and a password: as a pair of arguments, in Go's MySQL addresses, and in .pgpass.
    (
        "auth credential",
        r"(?:\bauth ?= ?|(?:Basic|Digest)Auth|Credentials?)\([\"'][^\"'\n]{1,100}+[\"'], ?" + _LITERAL,
    ),
    ("@tcp( @unix(", r"\w:(?![$%{<])(?P<secret>[^\s\"':]{4,200})@(?:tcp|unix)\("),
    (":5432:", r":5432:[\w*-]{1,63}+:[\w-]{1,63}+:(?![$<])(?P<secret>[^\s\"'\\]{4,}+)"),
    (
        "_key= _pat= key= sig= signature=",
        r"(?:[A-Z]_(?:KEY|PAT)|[?&](?:key|sig|(?:X-Amz-S|s)ignature))=[\"']?(?=[\w%+-][\w%+/-]{15})"
        r"(?P<secret>[^\s\"'\\&;]++)",
    ),
    (
        "identified",
        r"(?:IDENTIFIED|identified(?=[\w ]{1,60}'))\s(?i:(?:with\s\w{1,40}\s)?by)\s[\"']?"
        r"(?P<secret>[^\s\"';]{4,}+)",
    ),
    ("machine login", r"\b(?:machine|login)\s{1,9}\S{1,200}+\s{1,9}password\s{1,9}(?P<secret>\S{4,}+)"),
)
_PASSWORD = r"pass(?:word|wd|phrase)|pwd?|pass"
_NAME = (
    rf"(?:{_PASSWORD}|secret|token|credentials?|x-auth|(?:api|access|license) key|"
    r"(?:api|access|private|secret|auth|account|signing|encryption|master|license)[_-]?key)"
)
_NAME_CLUES = ("pass", "pw", "secret", "token", "credential", "key", "x-auth")
_SUFFIX = r"(?P<suffix>(?:[_.-][A-Za-z0-9]{1,20}+|(?-i:[A-Z][a-z]{1,20}+)|\d{1,3}+){0,4}+)"
# With these endings a name is about a secret, and does not hold one.
_ABOUT = (
    r"(?i)(?:count|usage|limit|budget|file|path|dir|url|uri|endpoint|name|id|type|len|length|size|ttl|env|var|"
    r"field|label|expir\w+|at|time\w*|policy|required|enabled|rate|ref|arn|header|prefix|format|error|kind|"
    r"index|provider|helper|stdin|store|estimate|cost|py|js|ts|tsx|go|rs|md|json|yaml|txt|sh)$"
)
_QUOTE = r"\\{0,3}[\"'`]"
_QUOTED = rf"(?P<quote>{_QUOTE})(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n])){{0,4000}}+)"
_TYPE = r"(?::[ ]?(?:&(?:'static )?)?[\w\[\]<>?]{1,30}+(?: \| \w{1,9})?| string|\[\d{0,4}\])"
# White space, with the line numbers and diff marks that tools put before a line.
_GAP = r"(?:\s|\\[nt]|\d{1,6}[→:|\t-]|[+>-](?=\s)){1,60}+"
_AFTER_NAME = (
    # name = value, "name": value, name := value, 'name' => value, name: str = value, ["name"] = value
    rf"(?:{_QUOTE})?\]?(?:{_TYPE}(?=[ ]=[ ]))?"
    r"(?P<sign>[ \t]{0,40}+(?::=|=>|=(?![=~])|:(?!:))[ \t]{0,40}+)"
    # - name: NAME, value: value; and key="NAME" value="value"
    rf"|(?:{_QUOTE})?,?{_GAP}(?:{_QUOTE})?[vV]alue(?:{_QUOTE})?(?P<pair>[ ]?[:=][ ]{{0,3}})"
    r"|>(?P<element>[^<>\n]{4,4000}+)(?=</)"
    # --name value, PASSWORD 'value', ENV NAME value, set("NAME", "value")
    rf"|(?P<spaced>[ ]{{1,3}}|{_QUOTE},[ ]?(?=[\"']))"
)
_STRING = r"[\"'](?P<value>[^\"'\n]{1,200}+)[\"']"
_OR_ELSE = r"[\"']?[\])]?(?: ?(?:\|\||\?[?:]) ?| or |\.unwrap_or\()"
# Letters with a digit or a sign among them. Names of code, files and versions are none.
_ODD_WORD = (
    r"(?=[^\s\"'`]{0,40}?[A-Za-z])(?=[^\s\"'`]{0,40}?(?:\d|\w[!@#$%^&*]\w))"
    r"(?!\d{1,4}[a-z]{0,3}-|(?i:sha|base|utf|v)-?\d)"
    r"(?P<value>[\w!@#$%^&*+=~?-]{6,200}+(?:[./][\w!@#$%^&*+=~?-]{8,200}+){0,9}+)(?![(/]|\.\w)"
)
# Looser ties between a name and a value. Each is the text before the name, and that from it to the value.
_TIES = (
    # A shell's default, Terraform's, a setter, and typing into a form.
    (r"\$\{\w*+", r":-(?![$\"'])(?P<value>[^\s}]{1,200}+)"),
    (r'variable "\w*+', r'" \{[^{}]{0,300}?\sdefault\s{1,20}= "(?P<value>[^"\n]{1,200}+)'),
    (r"\b(?:set|with)\w*+|\.", rf"\({_STRING}\)"),
    (r"\b(?:fill|type)\([^()]*+", rf"[\w\]\"'-]{{1,30}}+, ?{_STRING}"),
    ("", rf"[^()\n]{{1,60}}+\)\.(?:fill|type|send_?[kK]eys|pressSequentially)\({_STRING}"),
    (r'textbox "[^"]*+', r'[^"\n]{0,40}+"(?: \[[\w=]{1,20}\]){0,4}: (?P<value>\S{1,200}+)'),
    (
        r"(?:(?:element|selector)=|'name': ')[^=']*+",
        r"[^{}\n]{0,120}?(?: text=| value=|'value': ')(?P<value>[^\s']{1,200}+)",
    ),
    (r"(?:env|ENV|environ)\W{1,2}\w*+", rf"{_OR_ELSE}{_STRING}"),
    # Here ordinary words may follow too, so the value has to look like a password.
    ("", rf"{_OR_ELSE}[\"']{_ODD_WORD}"),
    ("", rf"(?: (?:for|of|to|on)(?: [\w@.-]{{1,40}}+){{1,3}}?)? (?:is|was|to)(?: now)?:? [\"'`]?{_ODD_WORD}"),
    ("", rf"(?:\*\*:|:\*\*) [\"'`]?{_ODD_WORD}"),
    (r"\b(?:with|and|use|using) (?:the )?", rf" [\"'`]?{_ODD_WORD}"),
    (r"\| [\w *]*+", rf"\**+ {{1,40}}\| {{1,40}}`?{_ODD_WORD}(?=`? {{1,40}}\|)"),
    ("", rf": [|>]-?(?=\n){_GAP}{_ODD_WORD}"),
)
# The fields that say what a value is for, as those of a browser tool do, and the fields that hold it.
_LABELS, _LABELLED = ("element", "selector", "label", "name", "key"), ("text", "value")
_NO_SECRET = (
    r"(?i)\[masked|\$[\w{(]|[<{\[(%]|[|>]-?$|\*+$|-|\.{0,2}/|~/|[\d.,_]{1,7}k?$"
    r"|(?:str|string|int|number|bool|boolean|bytes|any|none|null|nil|true|false|undefined|required|optional|"
    r"secretstr|await|new|write|read|include|omit|same-origin|inherit)\W*$"
)
# A call, a subscript, an attribute, or a variable that is named as a secret itself.
_CODE = (
    rf"(?i)[a-z_][a-z_.?]*+\d?(?:[(\[<].*|[,;)]+)$|[a-z_]++(?:\??\.[a-z_]++)++\W*$|[a-z_]*{_NAME}[a-z_]*\W*$"
)
_RAREST_FIRST = "=/zqj-_k"
_SHORTEST = 4
_LONGEST_PREFIX = 40


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


@cache
def _clues_by_rarest() -> list[tuple[str, list[tuple[str, str]]]]:
    """Clues and their patterns, by each clue's rarest character: most texts lack it, and skip the group."""
    groups: dict[str, list[tuple[str, str]]] = {}
    for clues, pattern in _SHAPES:
        for clue in clues.split():
            rarest = next((char for char in _RAREST_FIRST if char in clue), "")
            groups.setdefault(rarest, []).append((clue, pattern))
    return list(groups.items())


def secret_spans(text: str) -> list[_Span]:
    """Where they stand, in no order. It takes time that is linear in the length of `text`."""
    lower = text.lower()
    spans = list(_named(text)) if any(map(lower.__contains__, _NAME_CLUES)) else []
    if ",password" in lower or "password," in lower:
        spans += _password_column(text)
    groups = _clues_by_rarest()
    for pattern in {
        own for rarest, group in groups if rarest in lower for clue, own in group if clue in lower
    }:
        for found in _compiled(pattern).finditer(text):
            spans.append(found.span(found.lastgroup or 0))
    return spans


def names_a_secret(key: str) -> bool:
    """Whether the value of a field with this name is a secret, whatever it looks like."""
    found = _compiled(rf"(?i)(?:{_NAME}|authorization|cookie){_SUFFIX}\Z").search(key[-2 * _LONGEST_PREFIX :])
    return found is not None and _is_secret_name(found)


def secret_fields(fields: Mapping[str, object]) -> list[str]:
    """Those that are named as a secret, and the value beside a label such as `Password input`."""
    labels = (label for key in _LABELS if isinstance(label := fields.get(key), str))
    words = (word for label in labels for word in _compiled(r"(?i)api key|[\w-]+").findall(label[:200]))
    is_labelled = any(names_a_secret(word.replace(" ", "_")) for word in words)
    return [key for key in fields if names_a_secret(key) or (is_labelled and key in _LABELLED)]


def _is_secret_name(name: re.Match[str]) -> bool:
    """`bypass`, `OLDPWD`, `pass_rate` and `token_count` are none."""
    word, before = name[0].lower(), name.string[max(0, name.start() - 1) : name.start()]
    if word.startswith(("pass", "pw")) and not word.startswith(("passw", "passph")):
        is_word = not before.isalpha() or (before.islower() and name[0][0].isupper())
        return is_word and not name["suffix"]
    return _compiled(_ABOUT).search(name["suffix"]) is None


def _named(text: str) -> Iterator[_Span]:
    """The values that stand after the name of a secret."""
    done = 0
    for name in _compiled(rf"(?i){_NAME}{_SUFFIX}").finditer(text):
        if name.start() < done or not _is_secret_name(name):
            continue
        joint = _compiled(_AFTER_NAME).match(text, name.end())
        if span := (joint and _value(name, joint)) or _tied_value(name):
            done = span[1]
            yield span


def _password_column(text: str) -> Iterator[_Span]:
    """In CSV. Rows are the lines after the header that have as many commas."""
    tables = (
        r"(?im)^(?P<left>(?:\w{1,40}+,){0,30}?)password(?:,\w{1,40}+){0,30}+\r?(?P<rows>(?:\n[^,\n]*+,.*+)++)"
    )
    for table in _compiled(tables).finditer(text):
        start, column = table.start("rows") + 1, table["left"].count(",")
        width = text.count(",", table.start(), start) + 1
        for row in table["rows"][1:].split("\n"):
            cells = row.rstrip("\r").split(",")
            if len(cells) == width and " " not in cells[column] and _may_be_secret(cells[column]):
                left = start + sum(map(len, cells[:column])) + column
                yield left, left + len(cells[column])
            start += len(row) + 1


def _tied_value(name: re.Match[str]) -> _Span | None:
    text, start = name.string, max(0, name.start() - _LONGEST_PREFIX)
    for before, after in _TIES:
        found = _compiled(after).match(text, name.end())
        if found and _compiled(rf"(?:{before})\Z").search(text, start, name.start()):
            return found.span("value") if _may_be_secret(found["value"]) else None
    return None


def _value(name: re.Match[str], joint: re.Match[str]) -> _Span | None:
    text = name.string
    if joint["element"]:
        return joint.span("element") if _may_be_secret(joint["element"]) else None
    before = text[max(0, name.start() - _LONGEST_PREFIX) : name.start()]
    quoted = _compiled(_QUOTED).match(text, joint.end())
    if joint["spaced"] and not _takes_a_value(before, name[0], joint["spaced"], is_quoted=quoted is not None):
        return None
    if quoted:
        return quoted.span("quoted") if _may_be_secret(quoted["quoted"]) else None
    # In an address or a connection string a value ends at the next field. Elsewhere it may hold anything.
    ends = "&" if _compiled(r"[?&][\w.-]*+$").search(before) else ""
    bare = _compiled(rf"(?:(?!;(?:\s|$|[\w ]{{1,30}}=)|\\[nr\"])[^\s\"'`{ends}]){{1,4000}}+").match(
        text, joint.end()
    )
    return bare.span() if bare and _is_bare_secret(name, joint, bare) else None


def _takes_a_value(before: str, name: str, gap: str, *, is_quoted: bool) -> bool:
    """Whether a mere space or comma joins a value to the name, as it does to a flag."""
    if "," in gap:
        return _compiled(r"(?i)(?:set|put|define|env)\w{0,12}\(\s?[\"'][\w.-]*+$").search(before) is not None
    is_flag = _compiled(
        r"(?:(?<![\w-])--[\w-]*+|\b(?:ENV|setenv|setx|set(?: -[gxU]{1,3})?) [\w.:/-]*+)$"
    ).search(before)
    return is_flag is not None or (is_quoted and name.lower() == "password")


def _may_be_secret(value: str) -> bool:
    return len(value) >= _SHORTEST and _compiled(_NO_SECRET).match(value) is None


def _is_bare_secret(name: re.Match[str], joint: re.Match[str], bare: re.Match[str]) -> bool:
    value, sign = bare[0], joint["sign"] or "="
    is_password = _compiled(rf"(?i){_PASSWORD}").match(name[0]) is not None
    if not _may_be_secret(value) and not (is_password and value.isdigit() and len(value) >= _SHORTEST):
        return False
    if sign == "=" and (name[0].isupper() or name[0].istitle()):
        return True  # the environment, or a connection string
    if name[0].lower() == "pass" and (name[0].isupper() or not value[0].isalpha() or "_" in value):
        return False  # a test's verdict
    if _compiled(_CODE).match(value):
        return False
    # In "Invalid token: expected a number" the words go on.
    is_last = _compiled(r"[ \t]{0,40}+(?:[\r\n#\"']|\\n|\Z)").match(bare.string, bare.end()) is not None
    return sign == "=" or is_last or any(map(str.isdigit, value))
