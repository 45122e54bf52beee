from semver import Version


def parse(version, short=False):
    return Version.parse(version, optional_minor_and_patch=short).to_dict()


def order(versions):
    return sorted(versions, key=Version.parse)


def next(version, part, label="rc"):
    return str(Version.parse(version).next_version(part, label))


def stamp(version, label="build"):
    return str(Version.parse(version).bump_build(label))


def matching(versions, requirement):
    return [version for version in versions if Version.parse(version).match(requirement)]


def replacements(version, candidates):
    current = Version.parse(version)
    return [other for other in candidates if current.is_compatible(Version.parse(other))]
