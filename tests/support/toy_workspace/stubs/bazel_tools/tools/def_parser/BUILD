alias(name = "def_parser", actual = "//tools/cpp:grep-includes", visibility = ["//visibility:public"])
