load(":toolchains.bzl", "toy_toolchain")

package(default_visibility = ["//visibility:public"])

toy_toolchain("plain", "/usr/bin/gcc")

platform(name = "host")

config_setting(
    name = "link_only",
    flag_values = {"@local_config_rocm//rocm:rocm_path_type": "link_only"},
)

cc_library(
    name = "kernel",
    srcs = ["kernel.cc", "@local_config_rocm//rocm:rocm_config.h"],
    # No plain compiler knows this language.
    copts = ["-x", "gpu"] + select({":link_only": ["-DLINK_ONLY"], "//conditions:default": []}),
)
