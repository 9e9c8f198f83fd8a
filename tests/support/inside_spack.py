"""Run by `spack python`: answers requests, a line of JSON each, so that Spack starts only once."""

import contextlib
import io
import json
import os
import sys
import unittest.mock

import clingo

import spack.concretize
import spack.operating_systems
import spack.platforms
import spack.repo
import spack.solver.asp
import spack.vendor.archspec.cpu as archspec
from spack.error import SpackError
from spack.spec import Spec


def _describe(spec):
    node = {"version": str(spec.version), "hash": spec.dag_hash(), "external": spec.external}
    node["variants"] = {name: variant.value for name, variant in spec.variants.items()}
    node["dependencies"] = sorted(dependency.name for dependency in spec.dependencies())
    if spec.namespace == "jax_rocm":
        package = spec.package
        node["source"] = dict(package.versions[spec.version])
        if spec.satisfies("build_system=python_pip"):
            node["source"]["url"] = package.url_for_version(spec.version)
        if spec.satisfies("build_system=bazel"):
            node.update(
                args=package.build_py_args(), env=package.build_py_env(), tree=package.tree.repo
            )
            node["bazel"] = str(spec.dependencies("bazel")[0].version)
            node["resources"] = [resource.name for resource in package._get_needed_resources()]
    return node


def solve(text):
    try:
        root = spack.concretize.concretize_one(text)
    except SpackError as error:
        return {"error": f"{error}"}
    return {spec.name: _describe(spec) for spec in reversed(list(root.traverse()))}


@contextlib.contextmanager
def _on(machine):
    """As if this were a Debian 12 on that kind of processor, so that hashes compare."""
    target = archspec.TARGETS[machine]
    with unittest.mock.patch.object(archspec, "host", lambda: target):
        linux = spack.platforms.Linux()
        linux.default_os = "debian12"
        linux.operating_sys = {"debian12": spack.operating_systems.OperatingSystem("debian", "12")}
        with spack.platforms.use_platform(linux):
            yield


def solve_on(machine, text):
    with _on(machine):
        return solve(text)


def frozen(text):
    """A solution for x86_64, as a lock file holds it."""
    with _on("x86_64"):
        return spack.concretize.concretize_one(text).to_dict()


def _directives(spec):
    """What a recipe's directives say of a solution. Other answers would lead to another one."""

    def holding(directives):
        return [each for when, each in directives.items() if spec.satisfies(when)]

    recipe = spec.package
    needs = [need.spec for some in holding(recipe.dependencies) for need in some.values()]
    variants = [variant for some in holding(recipe.variants) for variant in some.values()]
    conflicts = [other for some in holding(recipe.conflicts) for other, _ in some]
    choices = [choice for some in holding(recipe.requirements) for choice, *_ in some]
    return {
        "dependencies": sorted({need.name for need in needs}),
        "unmet": sorted({need.name for need in needs if not spec.satisfies(f"^{need}")}),
        "defaults": sorted({f"{variant.name}={variant.default}" for variant in variants}),
        "conflicts": sum(map(spec.satisfies, conflicts)),
        "unmet requirements": sum(not any(map(spec.satisfies, each)) for each in choices),
    }


def hash_anew(solution):
    """Hash a frozen solution with the recipes as they are now, as the solver's last step does."""
    root = Spec.from_dict(solution)
    root._mark_concrete(False)
    for spec in root.traverse():
        spec.clear_caches()
    root._finalize_concretization()
    ours = (spec for spec in root.traverse() if spec.namespace == "jax_rocm")
    return {spec.name: {"hash": spec.dag_hash(), **_directives(spec)} for spec in ours}


def variants():
    """List each of our packages' variants, with the defaults that it has."""
    recipes = spack.repo.PATH.get_repo("jax_rocm").all_package_classes()
    return {
        recipe.name: {
            name: sorted({str(each.default) for _, each in recipe.variant_definitions(name)})
            for name in recipe.variant_names()
        }
        for recipe in recipes
    }


def patch(text, folder):
    """Run the patch method of a spec's recipe on a folder."""
    package = spack.concretize.concretize_one(text).package
    os.chdir(folder)
    package.patch()


def own_variants():
    spack.repo.PATH.get_pkg_class("py-jax")
    return sys.modules["spack_repo.jax_rocm.directives.hidden"].OWN_VARIANTS


def files(texts):
    """The URL that each spec would fetch. Spack solves for no platform but its own."""
    packages = (spack.repo.PATH.get_pkg_class(s.name)(s) for s in map(Spec, texts))
    return [package.file and package.versions[package.spec.version]["url"] for package in packages]


def _models(text, names, *options):
    """What Spack's logic program admits, good or bad, with each of its errors forbidden."""
    problem = io.StringIO()
    spack.solver.asp.Solver().solve(
        [Spec(text)], out=problem, setup_only=True, allow_deprecated=True
    )
    control = clingo.Control([*options, "--opt-mode=ignore", "--warn=none"])
    control.add("base", [], problem.getvalue())
    for name in ("concretize", "direct_dependency", "libc_compatibility", "heuristic"):
        control.load(os.path.join(os.path.dirname(spack.solver.asp.__file__), f"{name}.lp"))
    rules = [f":- error({','.join('_' * arity)})." for arity in range(2, 10)]
    rules += [f'pick("{n}", V) :- attr("version", node(0, "{n}"), V).' for n in names]
    value = 'attr("variant_value", node(0, {}), "{}", "{}").'.format
    rules += ['pick("free", "t") :- ' + value('"python"', "freethreading", "True")]
    rules += ['pick("source", P) :- ' + value("P", "build_system", "bazel")]
    control.add("base", [], "\n".join([*rules, "#show pick/2.", "#project pick/2."]))
    control.ground([("base", [])])
    with control.solve(yield_=True) as models:
        for model in models:
            picks = (s.arguments for s in model.symbols(shown=True) if s.name == "pick")
            yield {name.string: version.string for name, version in picks}


def every_solution(text, names):
    """Each combination of these packages' versions that can be solved for."""
    return list(_models(text, names, "0", "--project=project"))


def any_solution(text, names):
    """One solution, or None. Seeking the best can take many minutes, and settles nothing more."""
    return next(_models(text, names, "--configuration=tweety", "--heuristic=Domain"), None)


def main():
    answers, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        print(json.dumps(globals()[name](*arguments)), file=answers, flush=True)


main()
