"""The libraries that JAX's wheels link and that Debian does not package. None of them computes."""

from pathlib import Path

from support import mock_rocm

_ROCPROFILER = """assign_callback_thread configure_buffer_tracing_service
configure_callback_tracing_service configure_external_correlation_id_request_service
context_is_valid create_buffer create_callback_thread create_context flush_buffer force_configure
get_status_string get_timestamp iterate_buffer_tracing_kind_operations iterate_buffer_tracing_kinds
iterate_callback_tracing_kind_operations iterate_callback_tracing_kinds query_available_agents
query_buffer_tracing_kind_name query_buffer_tracing_kind_operation_name
query_callback_tracing_kind_name query_callback_tracing_kind_operation_name start_context
stop_context"""

_ROCTRACER = """default_pool_expl disable_domain_activity disable_domain_callback
disable_op_activity disable_op_callback enable_domain_activity_expl enable_domain_callback
enable_op_activity_expl enable_op_callback error_string flush_activity_expl get_timestamp op_string
open_pool_expl set_properties"""

_AMD_SMI = """get_pcie_info get_processor_handle_from_bdf get_processor_handles get_processor_type
get_socket_handles get_xgmi_info init status_code_to_string topo_get_link_type"""


def _symbols(prefix: str, names: str, version: str = "") -> set[tuple[str, str]]:
    return {(f"{prefix}_{name}", version) for name in names.split()}


#: Each library's functions, with their symbol versions. If a new wheel imports one more, its
#: install stops at "undefined symbol" and names it.
LIBRARIES = {
    "librocprofiler-sdk.so.1": _symbols("rocprofiler", _ROCPROFILER),
    "librocprofiler-sdk-attach.so.1": set(),
    "librocprofiler-sdk-rocpd.so.1": set(),
    "librocprofiler-sdk-roctx.so.1": set(),
    "libroctracer64.so.4": _symbols("roctracer", _ROCTRACER, "ROCTRACER_4.0")
    | _symbols("roctracer", "next_record", "ROCTRACER_4.1"),
    "libamd_smi.so.26": _symbols("amdsmi", _AMD_SMI, "AMDSMI_1"),
    "libhipfftw.so": set(),
    "libhipsolver_fortran.so": set(),
    "libhipsolver_fortran.so.1": set(),
    "libhipsparselt.so.0": set(),
}


def write(folder: Path) -> None:
    for soname, symbols in LIBRARIES.items():
        mock_rocm.compile_stub(folder / soname, symbols, [])
