// A handler for JAX's FFI. Like the real extension, it calls the core and does not link it.
#include <pybind11/pybind11.h>

#include "xla/ffi/api/ffi.h"

namespace ffi = xla::ffi;
using Floats = ffi::Buffer<ffi::F32>;

extern "C" float nvte_twice(float x);

static ffi::Error Double(Floats from, ffi::Result<Floats> to) {
  for (size_t i = 0; i < from.element_count(); i++)
    to->typed_data()[i] = nvte_twice(from.typed_data()[i]);
  return ffi::Error::Success();
}

XLA_FFI_DEFINE_HANDLER_SYMBOL(Twice, Double, ffi::Ffi::Bind().Arg<Floats>().Ret<Floats>());

PYBIND11_MODULE(transformer_engine_jax, module) {
  module.def("twice", [] { return pybind11::capsule(reinterpret_cast<void *>(Twice)); });
}
