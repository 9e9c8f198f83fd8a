package(default_visibility = ["//visibility:public"])

toolchain_type(name = "toolchain_type")

cc_toolchain_alias(name = "current_cc_toolchain")

# What Bazel's C++ rules ask for, and never run here.
[filegroup(name = name, srcs = ["unused"]) for name in [
    "aggregate-ddi",
    "generate-modmap",
    "grep-includes",
    "interface_library_builder",
    "link_dynamic_library",
]]
