"""Tells a line of IR from a terminal's output and from prose. A line that may be mistyped IR counts as IR."""

import re
from difflib import get_close_matches

from irscope.ir.lexer import NAME
from irscope.parser.recovery.outline import IR_LINE
from irscope.support.lazy_regex import regex

DEFINITION = rf"(?:%[\w$.:, %-]+|[#!]{NAME}) = "
"""The start of an op that has results, or of an alias."""
FUNCTION = r"func(?:\.func)? (?:\w+ )?@"
GENERIC_OP = r'"\w+\.\w+"\('
CERTAINLY_IR = regex(rf"%{NAME}(?::\d+)? = |\b{FUNCTION}|{GENERIC_OP}|\bmodule (?:@\S+ |attributes )?\{{")
"""No other language, and hardly any sentence, holds these."""
CARET = regex(r"[ \t|]*\^~*[ \t]*$", re.MULTILINE)
CRASH_WORDS = (
    r"LLVM ERROR|Segmentation fault|Assertion (?:`|(?:.* )?failed)|Stack dump"
    r"|UNREACHABLE executed|(?:==\d+==)?ERROR: \w+Sanitizer|terminate called|Illegal instruction"
    r"|Bus error|Abort trap|Aborted(?= *[(\r\n]|  )|\(core dumped\)"
)
"""The words of LLVM, the C++ runtime or a shell."""
CRASH = rf"(?:\S+: .*(?=Assertion ))?(?:{CRASH_WORDS})"
"""The start of a line that says so."""
TIMESTAMP = r"\[?\d{4}-\d\d-\d\d[T ][\d:.,]+Z?\]? ?"
"""What a CI service puts before each line."""

_PLACE = r"\S[^\n%{}]{0,400}?: |[ \t]+\S{1,400}:\d+: "
ERROR = regex(rf"^(?!//)(?:{_PLACE})?(?:fatal )?error: (.*)", re.MULTILINE)
DIAGNOSTIC = rf"(?:{_PLACE}| )?(?:fatal )?(?:error|warning|note|remark): "
_PLACE_IN_PROMPT = r"\[?[\w.-]++@[^\n$%#]*+[$%#]|(?:PS )?\w:\\[^\n>]*+>|[\w~/.:-]*+ *+[$❯➜]|bash\S*#"
_DEBUGGER = r"\((?:gdb|lldb|Pdb)\)|In \[\d+\]:|>>> ?$|\$\d+ = "
_PROMPT = rf"(?:\([\w.-]+\) )?(?:{_PLACE_IN_PROMPT})(?: |$)|(?:[%>+]|>>>) [\w./~]|{_DEBUGGER}"
_AFTER_A_CRASH = r"PLEASE submit|Aborted|Traceback \(|  File \"| *#\d+ 0x"
_DELIMITER = r'\{(?:code|noformat)(?::\S*)?\}$|[\w =(.]*+"""\)?$'
NOISE = regex(
    rf"^(?!//)(?:{DIAGNOSTIC}|{_PROMPT}|{CRASH}|{_AFTER_A_CRASH}|{_DELIMITER}|\*\*\* IR Dump )", re.MULTILINE
)
"""The start of a line that a shell or a tool printed, or that sets IR apart in Jira or in Python."""

_PATH = regex(r"(?!%)\S*[\w>]:\d+|\S+\.(?:mlir|py|cpp|txt)\b")
_PLAIN_WORDS = regex(r"(?<!\S)(?:[^\W\d_]+(?:['’]\w+)?,? ){2}[^\W\d_]+[,.:?!]?(?!\S)")
_SIGIL = regex(r'[%@{}#!<"=(]')
_BROKEN_COMMENT = regex(r"/(?![\w.-]+/)")
_MISTYPED = regex(
    r"""[{}^]|[\])>][\])>}, ]*$|\#-\}|[%#!][\w$]|"\w+\.|.*\{$|\S+(?:,\ \S+)*\ +=\ |[a-z]\S*\ %"""
    r"""|\S+\ (?:\w+\ )?@[\w$.]+\ ?[(:]"""
    r"""|\S+\ %\w+(?:,|\ :)|\S*\w(?:<[^\s<]+>|[@%]\w+\ ?[(:,])|.*\ ->\ \S+$""",
    re.VERBOSE,
)
_SYNTAX = regex(r"\w<\S|[%{]\w|\) ?->")
_BARE_OPS = ("return", "module", "yield")
_COMMON_WORDS = (
    r"i \w+|we|you|it|my|the|this|that|these|is|are|was|not|and|but|with|of|what|why|how|when|any"
    "|see|try|please|before|after|fails?|hi|hey|hello|thanks|thx|cheers|regards|cc|eof|on|me|below"
)
_SENTENCE = regex(
    rf"(?<!\S)(?:{_COMMON_WORDS})\b(?![.-]\w)|[^\W\d]{{2}}[.?!:,]\s*$|[^\W\x00-\x7f]|[─│]|^(?:#+|[\w-]+:) \w"
    r"|\w-(?:opt|compile)\b|\.mlir\b|https?://|^---$|^</?\w+>"
    r"|^(?!\s*\w+\s*$)[\W\d]*+(?!func|module|return|arith)(?-i:[A-Z][a-z])",
    re.IGNORECASE,
)
_REST_OF_A_COMMENT = regex(r"^\s*\S?/|(?<!:)//")


def is_foreign(line: str) -> bool:
    """Whether a line that is no IR plainly comes from a person or a terminal, and from no slip of a key."""
    if _REST_OF_A_COMMENT.search(line) or (line.startswith(tuple("$%>+")) and IR_LINE.match(line[1:])):
        return False
    return line.strip() != "$" and bool(NOISE.match(line) or _SENTENCE.search(line))


def may_be_ir(line: str) -> bool:
    """For a line that stands outside all brackets, and is neither blank nor a comment."""
    line = line.strip()
    if _BROKEN_COMMENT.match(line):
        return True
    if _PATH.match(line):
        return False
    has_words = bool(_PLAIN_WORDS.search(line.partition("//")[0]))
    if has_words and "//" not in line and (line[-1] in ".?!:" or not _SIGIL.search(line)):
        return False
    if IR_LINE.match(line) or _MISTYPED.match(line):
        return True
    if not (has_words or line[0].isupper() or "://" in line) and _SYNTAX.search(line):
        return True
    return line.isalpha() and line.islower() and bool(get_close_matches(line, _BARE_OPS, cutoff=0.8))
