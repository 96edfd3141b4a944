"""Holds docs/limits.md to the code. It runs in the top folder, as `make limits` does it.

Every constant that looks like a limit must be in the page with its value, or in internal.txt. Every
one in the page must be in tests.txt, with tests that exist.
"""

import re
import sys
from pathlib import Path

PAGE = Path("docs/limits.md")
INTERNAL = Path("tests/limits/internal.txt")
TESTS = Path("tests/limits/tests.txt")

# Names that end in _SHOWN, _BRIEF or _WIDTH only shorten what is printed for a person.
LIMIT_NAME = re.compile(r"(^|_)(MAX|KEPT|BYTES|DEPTH|TRIED|MOST|BACKLOG)(_|$)")
DEFINITION = re.compile(r"^#define (\w+) +([^\"'{}\n]+?)(?: +/\*.*)?$", re.M)
POLICY_LIMIT = re.compile(r'\[LIMIT_\w+\] = \{ "(\w+)", (\d+),')
BARE_READ = re.compile(r"(?:io_read_(?:file|rest)|disk_read_if_any)\([^;]*?, (?:\d+ \* )?[KM]IB,")
FIGURE = re.compile(r"(\d[\d,]*\d|\d)(?: (KiB|MiB|GiB|million))?")
UNITS = {"": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "million": 10**6}


def read_constants():
    """The source of each constant, by its file and name. A read with a bare limit is one too."""
    constants = {}
    for folder in ("common", "proxy", "replay", "supervisor"):
        for path in Path(folder).rglob("*.[ch]"):
            text = path.read_text(encoding="utf-8")
            found = DEFINITION.findall(text) + POLICY_LIMIT.findall(text)
            constants.update({(str(path), name): source for name, source in found})
            if BARE_READ.search(text):
                constants[str(path), "bare-read"] = "0"
    return constants


def looks_like_limit(name, source):
    if name.endswith(("_SHOWN", "_BRIEF", "_WIDTH")):
        return False
    return not name.isupper() or LIMIT_NAME.search(name) or re.search(r"\b[KM]IB\b", source)


def value_of(constants, file, name):
    if (file, name) not in constants:
        (file,) = [path for path, known in constants if known == name and path.endswith(".h")]
    source = re.sub(r"\(\w+_t\)|U?INT64_C|(?<=\d)[UL]+\b", "", constants[file, name])
    source = re.sub(r"[A-Z]\w+", lambda word: str(value_of(constants, file, word[0])), source)
    return eval(source, {"__builtins__": {}})


def read_page():
    """Each row's figures, as a number and a unit, and the constants that it names, in order."""
    for line in PAGE.read_text(encoding="utf-8").splitlines():
        cells = line.split("|")[1:-1]
        if len(cells) == 4 and (figures := FIGURE.findall(cells[1])):
            links = re.findall(r"\[`(\w+)`\]\(\.\./(.*?)\)", cells[3])
            yield cells[0].strip(), figures, [(file, name) for name, file in links]


def check_row(constants, subject, figures, keys):
    if len(figures) != len(keys):
        yield f"{PAGE}: '{subject}' must name one constant for each figure"
    for (digits, unit), (file, name) in zip(figures, keys):
        # A constant that has its unit in its name counts in that unit.
        scale = 1 if unit.upper() in name.upper() else UNITS[unit]
        if (file, name) not in constants:
            yield f"{PAGE}: {file} has no {name}"
        elif (value := value_of(constants, file, name)) != int(digits.replace(",", "")) * scale:
            yield f"{PAGE}: '{subject}' says {digits} {unit}, but {name} is {value}"


def read_list(path):
    """Gives the constants of each line, `FILE NAME...`, and what follows its colon."""
    for line in path.read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            head, _, tail = line.partition(": ")
            file, *names = head.split()
            yield [(file, name) for name in names], tail


def check_tests():
    folders = ("unit", "e2e", "limits")
    sources = [p for f in folders for p in Path("tests", f).iterdir() if p.suffix in (".c", ".mjs")]
    text = "".join(path.read_text(encoding="utf-8") for path in sources)
    known = set(re.findall(r"^TEST\((\w+)\)", text, re.M))
    known.update(name for _, name in re.findall(r"[tT]est\((['\"`])(.*?)\1,", text))
    for _, names in read_list(TESTS):
        yield from (f"{TESTS}: no test is named '{n}'" for n in names.split("; ") if n not in known)


def find_faults():
    constants = read_constants()
    rows = list(read_page())
    stated = {key for _, _, keys in rows for key in keys}
    internal = {key for keys, _ in read_list(INTERNAL) for key in keys}
    tested = {key for keys, _ in read_list(TESTS) for key in keys}
    limits = {key for key, source in constants.items() if looks_like_limit(key[1], source)}
    for row in rows:
        yield from check_row(constants, *row)
    yield from check_tests()
    for keys, fault in [
        (limits - stated - internal, f"needs a row in {PAGE}, or a place in {INTERNAL}"),
        (internal - (limits - stated), f"is gone, or has a row: take it out of {INTERNAL}"),
        (stated - tested, f"needs a line in {TESTS}"),
        (tested - stated, f"has no row: take it out of {TESTS}"),
    ]:
        yield from (f"{file}: {name} {fault}" for file, name in sorted(keys))


if __name__ == "__main__":
    sys.exit("\n".join(find_faults()) or 0)
