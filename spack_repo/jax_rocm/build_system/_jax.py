"""JAX's own wheels."""

from typing import List

from spack.package import SkipTest, depends_on, variant

from .. import naming
from .._recipe_data import needs, options
from ._source import SourcePackage


class JaxPackage(SourcePackage):
    """One of JAX's wheels, fetched or built."""

    homepage = "https://github.com/jax-ml/jax"

    build_system_class = "JaxPackage"

    @property
    def wheel_name(self) -> str:
        kind, gpu, _ = self.catalog.project
        return naming.wheel_name(kind, gpu, self.toolkit_version)

    @property
    def import_modules(self) -> List[str]:
        kind, gpu, _ = self.catalog.project
        # A pjrt wheel imports only inside jax, which is not below it. An external plugin that
        # names no toolkit has no known name.
        return [] if kind == "pjrt" or (gpu and not self.toolkit_version) else [self.wheel_name]

    def test_imports(self) -> None:
        """import the package"""
        if not self.import_modules:
            raise SkipTest("py-jax's test loads this package")
        super().test_imports()

    def toolkit_prefixes(self) -> List[str]:
        return []

    def _wheel_arguments(self) -> List[str]:
        kind, gpu, _ = self.catalog.project
        arguments = [f"--only={kind}"]
        if gpu:
            arguments += [f"--{gpu}={prefix}" for prefix in self.toolkit_prefixes()]
            arguments.append(f"--{gpu}-version={self.toolkit_version}")
        return arguments


class JaxGpuPackage(JaxPackage):
    """A plugin or a pjrt."""

    variant("build_system", default="wheel", values=("wheel", "bazel"), **options.BUILD_SYSTEM)

    depends_on(needs.PATCHELF, type="build")
