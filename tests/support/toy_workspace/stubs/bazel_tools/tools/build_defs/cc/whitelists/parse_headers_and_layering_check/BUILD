package_group(name = "disabling_parse_headers_and_layering_check_allowed")
