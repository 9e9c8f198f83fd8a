"""Made-up release tables. No file of theirs exists, which is enough to solve and to list."""

import json

GPUS = ["gfx906", "gfx90a", "gfx942", "gfx950"]


def entry(name, version, tags=("py3-none-any",), **facts):
    files = [{"path": f"{name}-{version}-{t}.whl", "sha256": "0" * 64, "size": 1} for t in tags]
    return {"name": name, "version": version, **facts, "files": files}


def tag(python, platform="manylinux_2_27_x86_64"):
    """For `3.12`, `3.14t`, or `3.11:`, which is the stable ABI."""
    number = "cp" + python.replace(".", "").rstrip("t:")
    abi = "abi3" if python.endswith(":") else "cp" + python.replace(".", "")
    return f"{number}-{abi}-{platform}"


def release(version, oldest_jaxlib=None, pythons=("3.12",), **pjrt_facts):
    """The four wheels of one JAX release for ROCm 7."""
    number = version.partition("+")[0]
    jaxlib = ["jaxlib", f"<={number},>={oldest_jaxlib or number}"]
    tags = [tag(python) for python in pythons]
    return [
        entry("jax", version, requires=[jaxlib]),
        entry("jaxlib", version, tags),
        entry("jax_rocm7_plugin", version, tags, pjrt=version),
        entry("jax_rocm7_pjrt", version, ["py3-none-manylinux_2_27_x86_64"], **pjrt_facts),
    ]


def tree(version):
    return {
        "version": version,
        "repo": "jax-ml/jax",
        "builds": ["jax", "jaxlib", "cuda", "rocm"],
        "bazel": "7.7.0",
        "pythons": ["3.12"],
        "git": "https://example.org/jax.git",
        "commit": "a" * 40,
    }


def write(path, releases, sources=()):
    path.write_text(json.dumps({"format": 1, "releases": releases, "sources": list(sources)}))
    return path


def _some(random, items):
    return random.sample(items, random.randint(1, len(items)))


def _random_pair(random, version, major):
    """A plugin and its pjrt, each of which may say what it was built on and link anything."""

    def facts():
        links = ["libamd_smi.so.26", "libhipsolver_fortran.so.1", "librocm_sysdeps_drm.so.2"]
        found = {"links": random.sample(links, random.randint(0, 2))}
        if random.random() < 0.7:
            found["built_on"] = f"{major}.{random.choice([0, 1, 2, 14] if major == 7 else [0, 1])}"
        if random.random() < 0.7:
            found["targets"] = _some(random, [*GPUS, "gfx9-4-generic"])
        return found

    name, anywhere = f"jax_rocm{major}", ["py3-none-manylinux_2_27_x86_64"]
    return [
        entry(f"{name}_plugin", version, _random_tags(random), pjrt=version, **facts()),
        entry(f"{name}_pjrt", version, anywhere, **facts()),
    ]


def _random_tags(random):
    pythons = _some(random, ["3.11", "3.12", "3.13", "3.13t", "3.14", "3.14t", "3.13:"])
    machines = ["manylinux_2_27_x86_64"] * 9 + ["manylinux_2_27_aarch64"]
    return [tag(python, random.choice(machines)) for python in pythons]


def random_releases(random, count):
    """JAX 0.90.0 and on, with gaps and oddities of every kind that the rules know."""
    entries = []
    for minor in range(90, 90 + count):
        version = f"0.{minor}.0"
        oldest = f"0.{max(90, minor - random.randint(0, 2))}.0"
        python = random.choice(["", ">=3.12", ">=3.11,<3.14", "!=3.13.*"])
        requires = [["jaxlib", f"<={version},>={oldest}"], ["python", python]]
        entries.append(entry("jax", version, requires=requires))
        if random.random() < 0.9:
            entries.append(entry("jaxlib", version, _random_tags(random)))
        for major in (7, 10):
            for suffix in ("", ".post1", "+site1"):
                if random.random() < 0.4:
                    entries += _random_pair(random, version + suffix, major)
    return entries
