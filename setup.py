"""List the packages and data files, which `find:` cannot do for several mapped root folders."""

import configparser

from setuptools import find_packages, setup

config = configparser.ConfigParser()
config.read("setup.cfg", encoding="utf-8")
roots = dict(line.split(" = ") for line in config["options"]["package_dir"].strip().splitlines())

setup(
    packages=[
        name
        for package, folder in roots.items()
        for name in (package, *(f"{package}.{child}" for child in find_packages(folder)))
    ],
    package_data={package: ["**/*"] for package in roots},
    exclude_package_data={"": ["*.pyc"]},
)
