"""Run by `spack python`: prints, as JSON, what a site's settings say of its packages.

describe [SPEC]   its externals and rules, and these specs or else the environment's, parsed
broken            the rules that keep the environment from being solved
"""

import json
import re
import sys
import tempfile
from pathlib import Path
from typing import Any, Dict, Iterator, List, NamedTuple

import spack.cmd
import spack.config
import spack.environment
import spack.error
import spack.spec


class Rule(NamedTuple):
    #: A package, a virtual one, or `all`.
    owner: str
    #: `require`, `conflict` or `prefer`.
    kind: str
    #: Any of these will do, or for a conflict will not.
    specs: List[str]
    when: str


def _named(text: str, item: Any) -> str:
    """Add the file and the line of a piece of YAML."""
    mark = getattr(item, "_start_mark", None)
    return f"{text} ({mark.name}:{mark.line + 1})" if mark else text


def _rules() -> Iterator[Rule]:
    for owner, settings in spack.config.get("packages").items():
        for kind in ("require", "conflict", "prefer"):
            items = settings.get(kind, [])
            for item in [items] if isinstance(items, str) else items:
                item = {"spec": item} if isinstance(item, str) else item
                specs = item.get("one_of") or item.get("any_of") or [item["spec"]]
                yield Rule(owner, kind, specs, item.get("when", ""))


def _text(rule: Rule) -> str:
    when = f" when {rule.when}" if rule.when else ""
    text = f"packages:{rule.owner}:{rule.kind}: {' or '.join(rule.specs)}{when}"
    return _named(text, rule.specs[0])


def _parsed(text: str) -> Any:
    """Read a spec as the command line does, which knows the site's toolchains."""
    return spack.cmd.parse_specs(text)[0]


def _version_rules() -> Iterator[List[str]]:
    """Yield those that always hold, and that bound one package's version."""
    for rule in _rules():
        if rule.owner != "all" and not rule.when and all("@" in text for text in rule.specs):
            specs = [_parsed(text) for text in rule.specs]
            is_versions_alone = str(specs[0]).endswith(f"@{specs[0].versions}")
            is_versions_alone &= not specs[0].dependencies()
            if rule.kind != "conflict" or is_versions_alone:
                ranges = ",".join(str(spec.versions) for spec in specs)
                yield [rule.owner, rule.kind, ranges, _text(rule)]


def _required_target() -> str:
    """Find the first target that a rule for all packages asks for, and that this host can run."""
    rules = (rule for rule in _rules() if (rule.owner, rule.kind) == ("all", "require"))
    for text in (text for rule in rules for text in rule.specs):
        for target in re.findall(r"\btarget==?(\w+)", text):
            if spack.spec.Spec.default_arch().satisfies(f"target={target}:"):
                return str(target)
    return ""


def _externals() -> Iterator[Dict[str, Any]]:
    for name, settings in spack.config.get("packages").items():
        for entry in settings.get("externals", []):
            yield {
                "package": name,
                "version": str(spack.spec.Spec(entry["spec"]).versions).lstrip("="),
                "prefix": entry.get("prefix", ""),
                "is_compiler": "compilers" in entry.get("extra_attributes", {}),
                "is_only": not settings.get("buildable", True),
                "text": _named(f"the external {entry['spec']}", entry["spec"]),
            }


def describe(text: str = "") -> Any:
    env = spack.environment.active_environment()
    typed = spack.cmd.parse_specs(text) if text else []
    roots = list(env.user_specs) if env else typed
    nodes: Dict[str, Any] = {}
    for node in (node for root in roots for node in root.traverse()):
        nodes.setdefault(node.name, spack.spec.Spec(node.name)).constrain(node, deps=False)
    return {
        "typed": list(map(str, typed)),
        "roots": list(map(str, roots)),
        "nodes": {
            name: [str(node.versions), list(map(str, node.variants.values()))]
            for name, node in nodes.items()
        },
        "externals": list(_externals()),
        "rules": list(_version_rules()),
        "target": _required_target(),
    }


def _softened(rules: List[Rule], has_conflicts: bool) -> Iterator[str]:
    """Yield the lines of a packages.yaml in which each requirement is a preference."""
    yield "packages:"
    for owner in {rule.owner for rule in rules}:
        required = (rule for rule in rules if (rule.owner, rule.kind) == (owner, "require"))
        preferred = [
            {"spec": text, **({"when": rule.when} if rule.when else {})}
            for rule in required
            for text in rule.specs
        ]
        yield from (f"  {owner}:", "    require:: []", f"    prefer:: {json.dumps(preferred)}")
        if not has_conflicts:
            yield "    conflict:: []"


def _solve_softly(rules: List[Rule], has_conflicts: bool) -> List[Any]:
    """Spack breaks as few preferences as it can."""
    env = spack.environment.active_environment()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "packages.yaml").write_text("\n".join(_softened(rules, has_conflicts)))
        with spack.config.override(spack.config.DirectoryConfigScope("soft", folder)):
            env.concretize(force=True)
    return list(env.all_specs())


def _applies(rule: Rule, node: Any, rules: List[Rule]) -> bool:
    if rule.owner == "all":
        has_its_own = any((each.owner, each.kind) == (node.name, rule.kind) for each in rules)
        variants = {name for text in rule.specs for name in _parsed(text).variants}
        return not has_its_own and not node.external and variants <= set(node.variants)
    provided = (name for edge in node.edges_from_dependents() for name in edge.virtuals)
    return rule.owner in (node.name, *provided)


def _breaks(node: Any, rule: Rule) -> bool:
    if rule.when and not node.satisfies(_parsed(rule.when)):
        return False
    return any(node.satisfies(_parsed(text)) for text in rule.specs) == (rule.kind == "conflict")


def broken() -> Any:
    rules = list(_rules())
    kinds = {rule.kind for rule in rules}
    for has_conflicts in [True] * ("require" in kinds) + [False] * ("conflict" in kinds):
        try:
            nodes = _solve_softly(rules, has_conflicts)
        except spack.error.SpackError:
            continue
        found = []
        for rule in (rule for rule in rules if rule.kind != "prefer"):
            failing = (n for n in nodes if _applies(rule, n, rules) and _breaks(n, rule))
            names = sorted(node.format("{name}{@version}") for node in failing)
            found += [[_text(rule), names]] if names else []
        return found
    return []


print(json.dumps({"describe": describe, "broken": broken}[sys.argv[1]](*sys.argv[2:])))
