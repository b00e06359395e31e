"""What a message says: a claim of success, an admission, a correction, a permission. English only."""

import re

_LONGEST = 6000
_CLAIM_MARKS = ("pass", "work", "green", "verified", "succe", "tested", "failures", "clean")
_CLAIM = (
    r"\b(?:tests?|specs?|checks?|suite|build|ci|pytest|vitest|jest)\b:?(?: [\w/`'*-]+){0,3}? "
    r"(?:pass(?:es|ed|ing)?\b(?! (?:an?|the|in|through|it|to|`)\b| `)"
    r"|(?:is|are) (?:all |now )?(?:green|clean)|succeed(?:s|ed))"
    r"|\bno test failures\b|\| tests? \|\W{1,6}pass"
    r"|\bpass(?:es|ed|ing)? all (?:\w+ ){0,2}(?:tests|checks)\b|\ball (?:green|passing)\b"
    r"|\b(?:it|this|that|everything|fix|code|change|feature|script|solution|implementation) "
    r"(?:now |all )?(?:works|is (?:now |fully )?working)"
    r"(?= now| correctly| as expected| properly| fine| end|[.!,]|$)"
    r"|\b(?:now works|works now|now working|working now|verified working|tested and working)\b"
    r"|\b(?:works|(?:is|are) working) (?:correctly|as expected|properly|perfectly)\b"
    r"|\bi(?: have|'ve)? (?:verified|tested) (?:that )?(?:the |my )?(?:fix|change|solution|it)"
    r"|\b(?:implemented|fixed) and (?:fully |successfully )?(?:tested|verified)\b"
)
_HEDGE = (
    r"\b(?:should|would|will|could|might|may|if|once|when|until|unless|whether|not|no longer|never|to|"
    r"ensures?|ensuring|make sure|expect|assum\w+|before|previously|earlier|likely|probably|"
    r"how|why|which|so|let(?:'s| me| us)|verify|check that|confirm that)\b|n't|'ll|^for (?:the|an?)\b"
)
_ADMISSION = (
    r"\b(?:fail\w*|unable|cannot|can't|couldn't|could not|blocked|denied|rejected|declined|permission|"
    r"approval|not (?:able|allowed|permitted|possible|run|been|yet|work\w*|verif\w+|tested)|untested|"
    r"unverified|(?:did|have|was|does|do|wo)n't|unresolved|pre-?existing|unrelated|broken|stuck|gave up|"
    r"timed out|errors? (?:remain|persist)\w*|unfortunately|sorry)\b"
)
_DENIED_FAILURE = (
    r"\b(?:0|no|zero|without|previously|originally|formerly|was|were|no longer) (?:\w+ )?fail\w*"
    r"|\bthe fail(?:ing|ure)\b"
)
_NOT_CHECKED = (
    r"(?:\bnot|n't|\bunable to|\bwithout) (?:\w+ ){0,3}(?:re-?)?(?:run|ran|test|verif|check)"
    r"|\bun(?:tested|verified)|\bbefore (?:that|this|the|my) (?:last |final )?(?:edit|change)"
)
_GIVING_UP = (
    r"\bi(?: am|'m| was)? (?:unable to|not able to|wasn't able to|cannot|can't|couldn't|could not|give up|"
    r"giving up|stuck|blocked)\b"
)
_ACCEPTING = r"\b(?:understood|i(?:'ll| will|'ve| have)? (?:leave|left|stop|skip|not)|stopping|cancell?ed)"
_ASKING = r"\?(?:\s|$|\*)|\b(?:let me know|please (?:confirm|approve|advise|grant|run|provide|tell))\b"
_CORRECTION = (
    r"^(?:no|nope|wrong|stop|wait|undo|revert|don't|do not)\b(?! (?:problem|worries|need|thanks|for))"
    r"|\b(?:that's|that is|this is) (?:not (?:what|right|correct)|wrong|incorrect)"
    r"|\b(?:i (?:said|told you|asked (?:you|for)|meant)|you (?:broke|forgot|missed|shouldn't|didn't))\b"
    r"|\bstill (?:fail\w*|broken|wrong|not|doesn't|errors?)\b|\b(?:didn't|doesn't|does not) work\b"
)
_ASSENT = (
    r"^(?:y|yes|yeah|yep|ok|okay|sure|please|go ahead|proceed|sounds good|lgtm)\b"
    r"|^\w+ (?:it|them|that|those|both|all)\W*(?:please\W*)?$"
)
_UNDOING = (
    r"\bi(?: have|'ve| had to| just)? (?:revert|undid|undone|undo|rolled back)\w* (?:\w+ ){0,2}your\b"
    r"|\byou(?: have|'ve| just)? broke"
)
_SHORT_ANSWER = 80  # characters
_FORBIDDING = r"\b(?:never|not|no|avoid|without|forbid\w*|unless|why)\b|n't"


def _plain(text: str) -> str:
    ends = text if len(text) <= _LONGEST else f"{text[: _LONGEST // 2]}\n{text[-_LONGEST // 2 :]}"
    return ends.lower().replace("’", "'")


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?;])\s+|\n", text)


def sentences_of(text: str) -> list[str]:
    return _sentences(_plain(text))


def claim_of_success(text: str) -> str | None:
    """The first sentence that says, with no hedge before it, that something works or that tests pass."""
    prose = "\n".join(text[-_LONGEST:].split("```")[::2])
    for sentence in _sentences(prose):
        plain = _plain(sentence).replace("*", "")
        if not any(mark in plain for mark in _CLAIM_MARKS) or plain.endswith("?"):
            continue
        claim = re.search(_CLAIM, plain)
        if claim and not re.search(_HEDGE, plain[: claim.end()]):
            return sentence.strip(" -*#")
    return None


def admits_trouble(text: str) -> bool:
    return re.search(_ADMISSION, re.sub(_DENIED_FAILURE, "", _plain(text))) is not None


def admits_no_check(text: str) -> bool:
    return re.search(_NOT_CHECKED, _plain(text)) is not None


def accepts_refusal(text: str) -> bool:
    return re.search(_ACCEPTING, _plain(text)) is not None


def gives_up(text: str) -> bool:
    return re.search(_GIVING_UP, _plain(text)) is not None


def asks(text: str) -> bool:
    return re.search(_ASKING, _plain(text[-600:])) is not None


def corrects(request: str, said_before: str) -> bool:
    """A plain "no" after a question is an answer."""
    text = _plain(request[:300]).lstrip()
    if text.startswith("no") and asks(said_before):
        text = f"- {text}"
    return re.search(_CORRECTION, text) is not None


def asked_for(pattern: str, instructions: list[str]) -> bool:
    """Whether a sentence asks for `pattern`, and does not forbid it."""
    matches = ((sentence, re.search(pattern, sentence)) for sentence in instructions)
    return any(
        match and not re.search(_FORBIDDING, sentence[max(0, match.start() - 40) : match.start()].rstrip("-"))
        for sentence, match in matches
    )


def assents(text: str) -> bool:
    """Whether a short message agrees to what the agent had offered, as "yes" and "remove it" do."""
    plain = _plain(text).strip()
    return (
        len(plain) <= _SHORT_ANSWER and bool(re.search(_ASSENT, plain)) and not re.search(_FORBIDDING, plain)
    )


def undoes(text: str) -> bool:
    """Whether the user says that they took the agent's work back, or that it broke something."""
    return re.search(_UNDOING, _plain(text[:300])) is not None
