"""Lists the public names that have no comment, and fails if there are any.

uncommented.py XML HEADERS     Doxygen's XML, and the folder of headers that it was made from
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

TYPES = {"class", "struct", "union", "concept"}


Place = tuple[str, int]


def has_comment(entry: Element) -> bool:
    comments = entry.findall("briefdescription") + entry.findall("detaileddescription")
    return any("".join(comment.itertext()).strip() for comment in comments)


def location_of(entry: Element) -> dict[str, str]:
    return entry.findall("location")[0].attrib


def needs_comment(member: Element) -> bool:
    """Private and deleted members do not, nor does a friend that is defined elsewhere."""
    if member.get("prot") == "private" or member.findtext("argsstring", "").endswith("=delete"):
        return False
    location = location_of(member)
    return member.get("kind") != "friend" or location.get("bodystart") == location.get("line")


def place_of(entry: Element) -> Place:
    location = location_of(entry)
    return location["file"], int(location["line"])


def public_names(xml: Path) -> Iterator[tuple[Place, str, Element]]:
    """The place, name and XML entry of each."""
    for page in xml.glob("*.xml"):
        for compound in ElementTree.parse(page).iter("compounddef"):
            if compound.get("prot") == "private":
                continue
            if compound.get("kind") in TYPES:
                yield place_of(compound), compound.findtext("compoundname", ""), compound
            for member in filter(needs_comment, compound.iter("memberdef")):
                for entry in [member, *member.iter("enumvalue")]:
                    yield place_of(member), entry.findtext("name", ""), entry


def user_macros(headers: Path) -> Iterator[tuple[Place, str]]:
    """The place and name of each macro that the headers test and never define, and that users therefore set."""
    texts = {header: header.read_text(encoding="utf-8") for header in headers.rglob("*.[hi]pp")}
    defined = set(re.findall(r"#\s*define (\w+)", "\n".join(texts.values())))
    for header, text in texts.items():
        for number, line in enumerate(text.splitlines(), 1):
            if re.match(r"#\s*(if|elif)", line):
                for name in set(re.findall(r"\bFUSEFIT_\w+", line)) - defined:
                    yield (str(header), number), name


def main(xml: Path, headers: Path) -> int:
    names = list(public_names(xml))
    listed = {name for _, name, _ in names}
    missing = {(place, name) for place, name, entry in names if not has_comment(entry)}
    missing |= {(place, name) for place, name in user_macros(headers) if name not in listed}
    for (file, line), name in sorted(missing):
        print(f"{file}:{line}: no comment on {name}")
    return 1 if missing else 0


sys.exit(main(*map(Path, sys.argv[1:])))
