"""How strong an assertion is. Test libraries name their checks alike in every language."""

import re
from contextlib import suppress

from wakeline.code.outline import Assertion, Strength

_TOKEN = re.compile(
    r"""(?:"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'|`[^`]*+`)|[(\[{]|[)\]}]|=>|->|::<|[=!]==?|[<>]=|&&|\|\||,"""
    r"| [<>] |(?<=[\w)\]])[<>](?=-?\d)| (?:is not|not in|is|in|and|or|instanceof) "
)
_CALL = re.compile(r"(?:await |with |return )?((?:[\w$]+(?:\.|::))*[\w$]+)!?(<[\w.<>, ]*>)? ?\(")
_FLUENT = re.compile(r"(?:await )?(?:expect(?:\.\w+)?|(?:\w+\.)?assertThat\w*|expectThat)\(")
_MOCK_OR_SHOULD = re.compile(r"(.+?)\.(?:Should\(\)|should\b|(?=assert_(?:\w+_)?(?:call|await)|Should[A-Z]))")
_LITERAL = re.compile(r"""(?i)-?[\d._]+|["'`].*["'`]|true|false|none|null|nil|undefined|\[\]|\{\}|t""")
_BOOLEAN = re.compile(r"(?i)true|false|\[\]|\{\}")
_SIZE = re.compile(r"^len\(|\.(?:length|len\(\)|size\(\)|size|Count|Length)$")
_TOLERANCE = re.compile(r"\b(?:abs|rel|delta|abs_tol|rel_tol|atol|rtol|epsilon) ?= ?([\d.e-]+)")
_ANY_ERROR = re.compile(r"(?:Base)?Exception(?:\.class)?|Throwable\.class|Error")
_RAISES = re.compile(r"raises|throw|rejects|panics")
_PLAIN = re.compile(r"(?:debug)?(?:assert)?(?:is)?(?:true|ok|that)?")
_NEGATED = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<", "&&": "||", "||": "&&"}
_SPELLINGS = {"===": "==", "is": "==", "!==": "!=", "is not": "!=", "and": "&&", "or": "||"}
# By the name of the check, in lower case and without underscores. The first that fits counts.
_BY_NAME = (
    (
        re.compile(r"not\w*(?:null|nil|none|zero|undefined|equal|same|be$)|(?<!un)defined|ne$|instance|type"),
        Strength.PRESENCE,
    ),
    (re.compile(r"truthy|falsy|true|false|empty|(?<!not)(?<!not.{10})called$|noerror"), Strength.TRUTH),
    (
        re.compile(r"almost|close|indelta|epsilon|len(?:gth)?$|size|count$|single|calledonce$|times$"),
        Strength.ROUGHLY,
    ),
    (
        re.compile(r"greater|less|atleast|atmost|(?:positive|negative|between|inrange|matchobject)$"),
        Strength.PART,
    ),
    (re.compile(r"eq|be$|same|called|null|nil|none|zero|undefined|snapshot|exactly|erroris"), Strength.EXACT),
    (
        re.compile(r"contain|includ|(?:start|end)s?with|match$|regex|oneof|^assertin$|property$"),
        Strength.PART,
    ),
)
_BY_TEXT = (
    (re.compile(r"^isinstance\(|^typeof |\.is_(?:some|ok)\(\)$|^hasattr\(|^callable\("), Strength.PRESENCE),
    (re.compile(r"(?i)\b(?:deep)?equals?\(|\berrors\.Is\(|^matches!(?!.*(?:\b_\b|\.\.|\|))"), Strength.EXACT),
    (
        re.compile(
            r"(?i)contains|includes|(?:starts|ends)_?with|has(?:prefix|suffix)|match|\b(?:any|all|some|every)\("
        ),
        Strength.PART,
    ),
)
_NO_MATCHER = re.compile(r"(?:[eE]xpect|assertThat)\(")
# Up to the bracket that opens the rows of a table test, and up to that of a single row.
_TABLE = re.compile(
    r"""parametrize\((?:"[^"]*"|'[^']*'|[(\[][^)\]]*[)\]]), ?[\[(]|\.each(?:<[^(]*>)?\(\["""
    r"|(?:\[\]|map\[string\])struct ?\{[^{}]*\} ?\{|@(?:Csv|Value)Source\((?:\w+ ?= ?)?\{"
)
_ROW = re.compile(r"\[(?:InlineData|TestCase|DataRow|case(?:::\w+)?|test_case)\(")

_Reading = tuple[Strength, list[str], float | None]  # the strength, the operands and the slack


def first_argument(text: str) -> str:
    """Up to the first comma or closing bracket that is not its own."""
    return "".join(_arguments(text, 0)[0][:1])


def read_rows(test: str) -> list[str]:
    """The cases that a test, on one line, lists for itself."""
    rows = [row for found in _TABLE.finditer(test) for row in _arguments(test, found.end())[0]]
    return rows + [", ".join(_arguments(test, found.end())[0]) for found in _ROW.finditer(test)]


def read_assertion(line: int, text: str, *, is_statement: bool) -> Assertion:
    """`text` is a whole statement or call, on one line."""
    if is_statement and (start := _NO_MATCHER.match(text)):
        subject, rest = _arguments(text, start.end())
        if len(subject) == 1 and not rest:
            return _assertion(line, text, (Strength.NOTHING, subject, None))
    return _assertion(line, text, _read(text.rstrip("; ")))


def read_failure(line: int, condition: str) -> Assertion:
    """An `if` that fails the test."""
    return _assertion(line, f"if {condition}", _condition(condition.rpartition("; ")[2], negated=True))


def _assertion(line: int, text: str, reading: _Reading) -> Assertion:
    strength, operands, slack = reading
    subjects = [one.replace(" ", "").lstrip("&*") for one in operands if one and not _LITERAL.fullmatch(one)]
    if tolerance := _TOLERANCE.search(text):
        slack = _number(tolerance[1])
    return Assertion(line, text, strength, subjects, slack)


def _read(text: str) -> _Reading:
    if text.startswith("assert "):
        return _condition(_split(text.removeprefix("assert "), (",",))[0])
    if start := _FLUENT.match(text):
        subject, rest = _arguments(text, start.end())
        return _chained(subject[:1], rest)
    if start := _MOCK_OR_SHOULD.match(text):
        return _chained([start[1]], text[start.end() :])
    if call := _CALL.match(text):
        arguments = [one for one in _arguments(text, call.end())[0] if one != "t"]
        return _called(re.split(r"\.|::", call[1])[-1], [*filter(None, [(call[2] or "")[1:-1]]), *arguments])
    return Strength.UNKNOWN, [], None


def _called(name: str, arguments: list[str]) -> _Reading:
    name = name.lower().replace("_", "")
    if name == "that" and arguments[1:]:
        return _chained(arguments[:1], arguments[1])
    if arguments and (_PLAIN.fullmatch(name) or name.endswith("false")):
        return _condition(arguments[0], negated=name.endswith("false"))
    return _named(name, arguments[:2])


def _chained(subject: list[str], rest: str) -> _Reading:
    """`rest` is such as `.not.toBe(1)`."""
    names, bracket, _ = rest.partition("(")
    arguments = _arguments(rest, len(names) + 1)[0] if bracket else []
    name = re.sub(r"[\W_]", "", names).lower()
    if _RAISES.search(name):
        return _raised(arguments)[0], subject, None
    return _named(name, [*subject, *arguments[:1]])


def _named(name: str, operands: list[str]) -> _Reading:
    if _RAISES.search(name):
        return _raised(operands)
    strength = next((strength for pattern, strength in _BY_NAME if pattern.search(name)), Strength.UNKNOWN)
    if len(operands) == 1:
        # That a literal is there or true always holds. Any other check may hide its subject: `Received(1)`.
        always_holds = strength <= Strength.TRUTH and _LITERAL.fullmatch(operands[0]) and "fail" not in name
        return (Strength.NOTHING if always_holds else strength), operands, None
    if operands and (order := re.search(r"greater|less", name)):
        return _compared(
            operands[0], (">" if order[0] == "greater" else "<") + "=" * ("equal" in name), operands[1]
        )
    if operands and strength is Strength.EXACT:
        return _compared(operands[0], "==", operands[1])
    return strength, operands, None


def _raised(arguments: list[str]) -> _Reading:
    expected = [one for one in arguments if not _ANY_ERROR.fullmatch(one) and not re.search("[=-]>", one)]
    return (Strength.PRESENCE, Strength.PART, Strength.EXACT)[min(len(expected), 2)], ["<error>"], None


def _condition(text: str, *, negated: bool = False) -> _Reading:
    text = _unbracketed(text.strip())
    for operators in ((" or ", "||"), (" and ", "&&")):
        if len(parts := _split(text, operators)) > 1:
            return _combined(
                [_condition(part, negated=negated) for part in parts], (operators[1] == "||") != negated
            )
    if operator := next(
        (found for found in _top_level(text) if found[0] not in (",", "=>", "->", "::<")), None
    ):
        name = _SPELLINGS.get(operator[0].strip(), operator[0].strip())
        left, right = text[: operator.start()].strip(), text[operator.end() :].strip()
        return _compared(left, _NEGATED.get(name, name) if negated else name, right)
    subject = text.removeprefix("not ").removeprefix("!")
    if _LITERAL.fullmatch(subject):
        holds = (subject.lower() not in ("false", "0")) == ((subject == text) != negated)
        return (Strength.NOTHING if holds else Strength.EXACT), [], None
    return _predicate(subject), [subject], None


def _predicate(text: str) -> Strength:
    """A call that is not known, and is given two values, may compare them."""
    call = _CALL.match(text)
    compares = call and len(_arguments(text, call.end())[0]) > 1
    known = (strength for pattern, strength in _BY_TEXT if pattern.search(text))
    return next(known, Strength.UNKNOWN if compares else Strength.TRUTH)


def _combined(parts: list[_Reading], is_choice: bool) -> _Reading:
    strengths, operands = [part[0] for part in parts], [one for part in parts for one in part[1]]
    if not is_choice:
        return max(strengths), operands, None
    weakest = min(strengths)
    return (Strength.PART if weakest > Strength.PART else min(weakest, Strength.TRUTH)), operands, None


def _compared(left: str, operator: str, right: str) -> _Reading:
    operands = [left, right]
    if operator == "==":
        return _equality(left, right), operands, None
    if operator in ("!=", "instanceof"):
        return (Strength.TRUTH if right in ("0", '""', "[]") else Strength.PRESENCE), operands, None
    bound = _number(right)
    if bound is None or operator not in ("<", "<=", ">", ">="):
        return Strength.PART, operands, None
    if operator[0] == ">" and _SIZE.search(left) and bound + (operator == ">") <= 1:
        return (Strength.TRUTH if bound + (operator == ">") else Strength.NOTHING), operands, None
    return Strength.PART, operands, bound if operator[0] == "<" else -bound


def _equality(left: str, right: str) -> Strength:
    if left == right and "(" not in left:
        return Strength.NOTHING
    if left.startswith("typeof ") or "expect.any" in right[:10]:
        return Strength.PRESENCE
    if _BOOLEAN.fullmatch(left) or _BOOLEAN.fullmatch(right) or (_SIZE.search(left) and right == "0"):
        return Strength.TRUTH
    is_rough = _SIZE.search(left) or _SIZE.search(right) or "approx(" in right
    return Strength.ROUGHLY if is_rough else Strength.EXACT


def _number(text: str) -> float | None:
    with suppress(ValueError):
        return float(text) if text[-1:].isdigit() else None
    return None


def _top_level(text: str) -> list[re.Match[str]]:
    """The operators and commas outside brackets and strings, up to a bracket that closes an outer one."""
    depth = 0
    found: list[re.Match[str]] = []
    for token in _TOKEN.finditer(text):
        first = token[0][0]
        depth += (first in "([{") - (first in ")]}")
        if depth < 0:
            return [*found, token]
        if not depth and first not in ")]}\"'`":
            found.append(token)
    return found


def _split(text: str, separators: tuple[str, ...]) -> list[str]:
    cuts = [found for found in _top_level(text) if found[0] in separators]
    starts, ends = [0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), len(text)]
    return [text[start:end].strip() for start, end in zip(starts, ends, strict=True)]


def _arguments(text: str, start: int) -> tuple[list[str], str]:
    """Those of the call whose bracket ends at `start`, and what follows the call."""
    inner = text[start:]
    end = next((found.start() for found in _top_level(inner) if found[0] in ")]}"), len(inner))
    return list(filter(None, _split(inner[:end], (",",)))), inner[end + 1 :]


def _unbracketed(text: str) -> str:
    return text[1:-1].strip() if text[:1] == "(" and not _arguments(text, 1)[1] else text
