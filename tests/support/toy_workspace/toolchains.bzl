"""Declares each GPU's toolchain in both of XLA's ways: as a suite, and as a toolchain()."""

def _config(ctx):
    tools = ["ar", "cpp", "gcc", "gcov", "ld", "nm", "objdump", "strip"]
    return cc_common.create_cc_toolchain_config_info(
        ctx = ctx,
        toolchain_identifier = ctx.label.name,
        compiler = "toy",
        target_cpu = "k8",
        target_libc = "toy",
        target_system_name = "toy",
        tool_paths = [struct(name = name, path = ctx.attr.compiler, type_name = "tool_path") for name in tools],
        cxx_builtin_include_directories = ["/"],
    )

toolchain_config = rule(_config, attrs = {"compiler": attr.string()}, provides = [CcToolchainConfigInfo])

def toy_toolchain(name, compiler):
    toolchain_config(name = "config", compiler = compiler)
    native.filegroup(name = "nothing")
    kinds = ["all", "compiler", "dwp", "linker", "objcopy", "strip"]
    native.cc_toolchain(name = "cc", toolchain_config = ":config", **{kind + "_files": ":nothing" for kind in kinds})
    native.cc_toolchain_suite(name = "toolchain", toolchains = {"k8": ":cc"})
    native.toolchain(name = name, toolchain = ":cc", toolchain_type = "@bazel_tools//tools/cpp:toolchain_type")

_BUILD = """
load("@@//:toolchains.bzl", "toy_toolchain")
package(default_visibility = ["//visibility:public"])
toy_toolchain("toolchain-linux-x86_64", "driver")
"""

_OF_ROCM = """
load("@@//:toolchains.bzl", "path_type")
package(default_visibility = ["//visibility:public"])
path_type(name = "rocm_path_type", build_setting_default = "system")
exports_files(["rocm_config.h"])
"""

path_type = rule(lambda ctx: [], build_setting = config.string(flag = True))

def _configure(repository):
    """The settings reach the compiler's driver through the repository's variables alone."""
    compiler, toolkit, gpus = [repository.os.environ.get(name, "unset") for name in repository.attr.variables]
    driver = '#!/bin/sh\nexec "%s" "--toolkit=%s" "--gpus=%s" "$@"\n' % (compiler, toolkit, gpus)
    repository.file("crosstool/driver", driver)
    repository.file("crosstool/BUILD", _BUILD)
    repository.file("rocm/BUILD", _OF_ROCM)
    repository.file("rocm/rocm_config.h", '#define ROCM "%s"\n' % repository.path("rocm"))

_OF_ROCM_VARIABLES = ["CLANG_COMPILER_PATH", "ROCM_PATH", "TF_ROCM_AMDGPU_TARGETS"]
_OF_CUDA_VARIABLES = ["CLANG_CUDA_COMPILER_PATH", "LOCAL_CUDA_PATH", "HERMETIC_CUDA_COMPUTE_CAPABILITIES"]

configure = repository_rule(_configure, attrs = {"variables": attr.string_list()}, environ = _OF_ROCM_VARIABLES + _OF_CUDA_VARIABLES)

def _gpus(_):
    configure(name = "local_config_rocm", variables = _OF_ROCM_VARIABLES)
    configure(name = "local_config_cuda", variables = _OF_CUDA_VARIABLES)

gpus = module_extension(_gpus)
