import operator
import re

from semver import Version

COMPARISONS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne"}


def _read(text, short=False):
    if RULES.leniency == "v":
        text = text.removeprefix("v")
    if RULES.leniency == "zeros":
        text = re.sub(r"^[\d.]+", lambda numbers: re.sub(r"\b0+(?=\d)", "", numbers[0]), text)
    return Version.parse(text, optional_minor_and_patch=short)


def _rank(version):
    if RULES.prereleases == "identifiers":
        return version
    return (*version.to_tuple()[:3], version.prerelease is None, version.prerelease or "")


def parse(version, short=None):
    fields = _read(version, RULES.short == "on" if short is None else short).to_dict()
    if RULES.left_out == "null":
        given = re.split("[-+]", version)[0].count(".")
        fields |= dict.fromkeys(["minor", "patch"][given:])
    return fields


def order(versions):
    def key(text):
        build = _read(text).build
        tie = {"ignored": 0, "text": build or "", "below": (build is None, build or "")}
        return _rank(_read(text)), tie[RULES.builds]

    return sorted(versions, key=key, reverse=RULES.direction == "highest")


def _next_prerelease(version, label):
    current, first = version.prerelease, f"{label}.{RULES.first_number}"
    if current is None:
        return getattr(version, f"bump_{RULES.raised}")().replace(prerelease=first)
    if re.fullmatch(rf"{label}(\..*|\d*)", current):
        following = version.next_version("prerelease", label)
        appended = following.prerelease == f"{current}.0"
        return version.replace(prerelease=f"{current}.{RULES.appended}") if appended else following
    following = version.replace(prerelease=first)
    if _rank(following) > _rank(version) or RULES.going_back == "allowed":
        return following
    if RULES.going_back == "error":
        raise ValueError("it would sort lower")
    return following.replace(patch=version.patch + 1)


def next(version, part, label=None):
    version = _read(version).replace(build=None)
    if part == "prerelease":
        following = _next_prerelease(version, label or RULES.label)
    elif version.prerelease and RULES.from_prerelease == "drops":
        following = version.finalize_version()
    else:
        following = (
            version.finalize_version() if RULES.from_prerelease == "raises" else version
        ).next_version(part)
    return f"{RULES.prefix}{following}"


def stamp(version, label=None):
    version, label = _read(version), RULES.build_label if label is None else label
    if version.build is None:
        build = f"{label}.{RULES.first_build}".removeprefix(".")
    elif runs := list(re.finditer(r"\d+", version.build)):
        run = runs[-1 if RULES.build_digits == "last" else 0]
        raised = str(int(run[0]) + RULES.build_step).zfill(len(run[0]))
        build = version.build[: run.start()] + raised + version.build[run.end() :]
    else:
        build = version.bump_build().build
    return f"{RULES.prefix}{version.replace(build=build)}"


def matching(versions, requirement):
    sign, wanted = re.fullmatch(r"([<>]=?|[=!]=)?(.*)", requirement).groups(RULES.bare)
    holds, wanted = getattr(operator, COMPARISONS[sign]), _rank(_read(wanted))
    allowed = [v for v in versions if RULES.prerelease_match == "plain" or not _read(v).prerelease]
    return [version for version in allowed if holds(_rank(_read(version)), wanted)]


def replacements(version, candidates):
    current = _read(version)

    def fits(other):
        if (other.major, other.prerelease) != (current.major, current.prerelease):
            return False
        if current.major == 0 and RULES.unstable == "minor":
            return other.minor == current.minor and other.patch >= current.patch
        if current.major == 0 or RULES.compatible == "minor":
            return current.is_compatible(other)
        return other >= current if RULES.compatible == "higher" else other.minor == current.minor

    return [other for other in candidates if fits(_read(other))]
