filegroup(name = "cc_build_info", visibility = ["//visibility:public"])
