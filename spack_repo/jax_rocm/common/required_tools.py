"""The libraries and programs that this project needs. Every list of them comes from here."""

from typing import NamedTuple

from .ranges import specifier_range


class Tool(NamedTuple):
    #: Its name on the package index.
    name: str
    specifier: str
    #: What Python imports. Empty for a program, which we need on Linux only.
    module: str = ""

    @property
    def requirement(self) -> str:
        return self.name + self.specifier

    @property
    def package(self) -> str:
        """Its name in Spack."""
        return f"py-{self.name}" if self.module else self.name

    @property
    def spec(self) -> str:
        return f"{self.package}@{specifier_range(self.specifier)}"


#: It misaligns the segments that it adds.
FAULTY_PATCHELF = "0.18.0"
PATCHELF = Tool("patchelf", f">=0.17.2,!={FAULTY_PATCHELF}.*")

WHEEL_LIBRARIES = (
    Tool("packaging", ">=23", "packaging"),
    Tool("installer", ">=0.7", "installer"),
    Tool("pyelftools", ">=0.29", "elftools"),
)

#: To put a wheel into a prefix.
FOR_WHEELS = (*WHEEL_LIBRARIES, PATCHELF)

#: Makes that quicker. It is compiled, so it is fetched only where the index has a wheel.
INFLATER = Tool("isal", ">=1.6", "isal")

#: To read a package index and the wheels on it.
FOR_INDEXES = (
    *FOR_WHEELS,
    Tool("pypi-simple", ">=1.5", "pypi_simple"),
    Tool("requests", ">=2.20", "requests"),
    Tool("zstandard", ">=0.22", "zstandard"),
)

#: For the pinned Spack, which may not bootstrap.
SOLVER = Tool("clingo", ">=5.7,<6", "clingo")

#: FOR_INDEXES as pip takes it on any platform.
REQUIREMENTS = [
    tool.requirement if tool.module else f"{tool.requirement}; sys_platform == 'linux'"
    for tool in FOR_INDEXES
]
