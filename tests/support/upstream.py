"""A stand-in for upstream's build.py, with the options and the traps recorded for each release.

Tests call `plan` on a recipe's arguments. Copied into a tree as build/build.py, it also writes
the wheels that upstream's would, under the names and into the folder that upstream's would.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

AMD = "ROCm/rocm-jax"


def numbers(version):
    return tuple(map(int, version.split(".")))


def require(condition, complaint):
    if not condition:
        raise SystemExit(f"build.py: {complaint}")


def facts_of(recorded, repo, version):
    """0.4.32 and 0.4.33 were not recorded, and are held to the release before them."""
    return recorded[repo].get(version) or recorded[repo]["0.4.31"]


def parse(recorded, facts, arguments):
    top = parser = argparse.ArgumentParser(allow_abbrev=False)
    if facts["build_subcommand"]:
        parser = top.add_subparsers(required=True).add_parser("build", allow_abbrev=False)
    for name, option in recorded["options"][facts["option_set"]].items():
        if option["value"] == "no":
            parser.add_argument(name, action="store_true")
        elif option.get("repeat"):
            parser.add_argument(name, action="append", default=[])
        else:
            choices = ["true", "false"] if option.get("bool") else option.get("choices")
            optional = {"nargs": "?", "const": "true"} if option["value"] == "optional" else {}
            parser.add_argument(name, choices=choices, **optional)
    return top.parse_args(arguments)


def _last(options, prefix):
    """The value that wins. A --config would set it anew, so it must follow the last of those."""
    start = max((i for i, o in enumerate(options) if o.startswith("--config=")), default=0)
    return next(
        (o[len(prefix) :] for o in reversed(options[start:]) if o.startswith(prefix)), None
    )


def _artifacts(recorded, facts, args):
    if facts["wheels"]:
        asked = (args.wheels or "jaxlib").split(",")
        require(set(asked) <= set(recorded["wheels"][facts["wheels"]]), f"no wheel {asked}")
        return asked
    gpu = "rocm" if args.enable_rocm else "cuda"
    if args.build_gpu_plugin:
        return ["jaxlib", f"jax-{gpu}-plugin", f"jax-{gpu}-pjrt"]
    require(args.build_gpu_kernel_plugin in (None, gpu), "the kernels of another vendor")
    asked = {"plugin": args.build_gpu_kernel_plugin, "pjrt": args.build_gpu_pjrt_plugin}
    return [f"jax-{gpu}-{kind}" for kind, is_asked in asked.items() if is_asked] or ["jaxlib"]


def _rocm(facts, repo, release, args, options, startup, header_major):
    require(args.rocm_path, "with no --rocm_path, Bazel would download a ROCm")
    if "needs_rocm_bazelrc" in facts["notes"]:
        require("--bazelrc=build/rocm/rocm.bazelrc" in startup, "config 'rocm' is not defined")
    targets = args.rocm_amdgpu_targets or "gfx900,gfx940,gfx941"
    if "targets_need_repo_env" in facts["notes"]:
        targets = "nine targets of rocm.bazelrc"
    if repo == AMD and release < (0, 7):  # it asks /opt/rocm, which is not this ROCm
        targets = ",".join(target for target in targets.split(",") if target != "gfx950")
    targets = _last(options, "--repo_env=TF_ROCM_AMDGPU_TARGETS=") or targets
    require(all(target.startswith("gfx") for target in targets.split(",")), f"bad {targets}")
    if repo != AMD and release >= (0, 10, 2):
        require("--config=rocm_clang_local" in options, "Bazel would download a Clang")
        require(_last(options, "--action_env=CLANG_COMPILER_PATH="), "no /usr/lib/llvm-18")
    number = {"fixed-60": "60", "header": header_major}.get(facts["name_from"])
    given = vars(args).get(facts["name_from"].lstrip("-"))
    return f"rocm{number or given or ('7' if repo == AMD else '60')}", targets


def plan(recorded, repo, version, arguments, env, header_major=None):
    """What upstream's would build."""
    facts, release = facts_of(recorded, repo, version), numbers(version)
    args = parse(recorded, facts, arguments)
    options, startup = args.bazel_options, args.bazel_startup_options
    if facts["build_subcommand"]:  # they pass through a shell
        options, startup = shlex.split(" ".join(options)), shlex.split(" ".join(startup))
    require(all(option.startswith("--") for option in options + startup), "no such target")
    require(not any("HERMETIC_PYTHON_VERSION" in o for o in options), "use --python_version")
    require(args.python_version in facts["python_locks"], f"no lock for {args.python_version}")
    require(args.bazel_path, "would download Bazel")
    is_new = repo != AMD and release >= (0, 7, 1)
    require(not is_new or not (args.use_clang or args.rocm_version), "an option has no effect")
    if release <= (0, 4, 34) and args.enable_rocm:  # its host compiler is GCC whatever is asked
        require(args.use_clang == "false", "gcc: no option -Wunused-command-line-argument")
        require(_last(options, "--repo_env=GCC_HOST_COMPILER_PATH="), "would guess a GCC")
    else:
        require(args.clang_path, "would download or guess a Clang")
        require(is_new or args.use_clang == "true", "would use GCC")
    require(not {"OS", "ROCM_VERSION"} <= set(env), "would download a ROCm")
    require(not any(name.startswith("ROCM_DISTRO") for name in env), "would download a ROCm")

    if is_new:
        is_release = "--repo_env=ML_WHEEL_TYPE=release" in options
        suffix = _last(options, "--repo_env=ML_WHEEL_VERSION_SUFFIX=") or ""
        version += suffix if is_release else ".dev0+selfbuilt"
    elif not env.get("JAXLIB_RELEASE"):
        version += ".dev20260101"
    result = {"version": version, "artifacts": _artifacts(recorded, facts, args), "gpu": ""}
    result.update(options=options, startup=startup, clang=args.clang_path, folder=args.output_path)
    override = "--override_module" if "bzlmod" in facts["notes"] else "--override_repository"
    result["xla"] = env.get("JAXCI_XLA_GIT_DIR") or _last(options, f"{override}=xla=")
    result["bazel"] = args.bazel_path
    if "rocm" in result["artifacts"][-1]:
        gpu, targets = _rocm(facts, repo, release, args, options, startup, header_major)
        result.update(gpu=gpu, targets=targets, rocm_path=args.rocm_path)
        if "rocm_wheels_not_copied" in facts["notes"]:
            result["folder"] = "bazel-bin/jaxlib/tools/dist"
    elif "cuda" in result["artifacts"][-1]:
        number = vars(args).get("cuda_major_version") or args.gpu_plugin_cuda_version
        result.update(gpu=f"cuda{number}", targets=args.cuda_compute_capabilities)
    return result


def build_toy(result, fault):
    """As upstream's calls Bazel: its own options first, then those that it was given."""
    if "rocm" in result["gpu"]:
        own = ["--config=rocm", f"--action_env=ROCM_PATH={result['rocm_path']}"]
    else:
        own = [
            "--config=cuda_clang_local",
            f"--action_env=CLANG_CUDA_COMPILER_PATH={result['clang']}",
            f"--repo_env=HERMETIC_CUDA_COMPUTE_CAPABILITIES={result['targets']}",
        ]
    given = [option for option in result["options"] if fault != f"no {option.split('=')[0]}"]
    command = [result["bazel"], *result["startup"], "build", *own, *given, "//:kernel"]
    subprocess.run(command, check=True)


def main():
    import tiny
    import toolchain

    here = Path(__file__).parent
    recorded = json.loads((here / "build_py.json").read_text())
    repo, version = json.loads((here / "release.json").read_text())
    fault = os.environ.get("STAND_IN_FAULT")
    require(fault != "exit", "the linker ran out of memory")
    require(Path("build/build.py").exists(), "run it from the top of its tree")
    facts, release = facts_of(recorded, repo, version), numbers(version)
    if "needs_git_checkout" in facts["notes"]:
        require(os.system("git --git-dir=.git rev-parse HEAD") == 0, "not a git checkout")
    paths = toolchain.values(sys.argv, "--rocm_path=")
    major = toolchain.configure_rocm(Path(paths[0])) if paths else None
    result = plan(recorded, repo, version, sys.argv[1:], os.environ, major)
    compiler = result["clang"] or _last(result["options"], "--repo_env=GCC_HOST_COMPILER_PATH=")
    require(os.access(compiler, os.X_OK), f"no compiler at {compiler}")
    bazel = subprocess.check_output([result["bazel"], "--version"], text=True)
    require(bazel.startswith(f"bazel {facts['bazel'][0]}."), f"needs Bazel {facts['bazel']}")
    toolchain.require(fault != "bazel", "Compiling a.cc failed\na.cc:1:1: error: no type 'half'")
    if paths:
        toolchain.compile_for_rocm(release, result, os.environ)
        toolchain.link_for_rocm(release, result)
    toolchain.configure_cuda(result["options"])
    if Path("MODULE.bazel").exists():
        build_toy(result, fault)
    if os.environ.get("STAND_IN_WHEEL"):  # a real one, for a test that goes on to import it
        os.makedirs(result["folder"])
        shutil.copy(os.environ["STAND_IN_WHEEL"], result["folder"])
        return
    gpu = "rocm1" if fault == "misname" else result["gpu"]
    for artifact in result["artifacts"] if fault != "nothing" else ():
        kind = artifact.rpartition("-")[2]
        options = {"extra": {f"built_{kind}.json": json.dumps(result)}} if kind != "jax" else {}
        if kind in ("plugin", "pjrt"):
            options.update(gpu=gpu, needs=tiny.HIP if "rocm" in gpu else ())
            # What Bazel leaves, unless it is told otherwise.
            stray = tiny.library(rpath="external/local_config_rocm/rocm/rocm_dist/lib")
            options["extra"][f"jax_{gpu}_{kind}/_stray.so"] = stray
        getattr(tiny, kind)(result["folder"], result["version"], **options)


if __name__ == "__main__":
    main()
