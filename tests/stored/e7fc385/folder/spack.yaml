# Written by `spack-jax install`, which writes it anew when it is asked for another JAX.
spack:
  specs:
    - "py-jax@=0.10.2 +rocm ^py-jaxlib@=0.10.2 ^py-jax-rocm-plugin@=0.10.2 ^py-jax-rocm-pjrt@=0.10.2"
  view: false
  repos:
    jax_rocm: @PROJECT@/spack_repo/jax_rocm
  config:
    source_cache: @DOWNLOADS@
  concretizer:
    reuse: false
    unify: true
    static_analysis: true
  packages::
    python:
      buildable: false
      externals:
        - spec: python@3.12.1
          prefix: @PYTHON@
          id: spack-jax-python
    python-venv:
      buildable: false
      externals:
        - spec: python-venv@1.0
          prefix: @DIR@/venv
          id: spack-jax-venv
          dependencies:
            - id: spack-jax-python
              deptypes:
                - "build"
                - "run"
    py-numpy:
      buildable: false
      externals:
        - spec: py-numpy@2.5.5
          prefix: @DIR@/venv
          dependencies:
            - id: spack-jax-python
              deptypes:
                - "build"
                - "run"
            - id: spack-jax-venv
              deptypes:
                - "build"
                - "run"
    py-scipy:
      buildable: false
      externals:
        - spec: py-scipy@1.18.1
          prefix: @DIR@/venv
          dependencies:
            - id: spack-jax-python
              deptypes:
                - "build"
                - "run"
            - id: spack-jax-venv
              deptypes:
                - "build"
                - "run"
    py-ml-dtypes:
      buildable: false
      externals:
        - spec: py-ml-dtypes@0.7.0
          prefix: @DIR@/venv
          dependencies:
            - id: spack-jax-python
              deptypes:
                - "build"
                - "run"
            - id: spack-jax-venv
              deptypes:
                - "build"
                - "run"
    py-opt-einsum:
      buildable: false
      externals:
        - spec: py-opt-einsum@3.4.0
          prefix: @DIR@/venv
          dependencies:
            - id: spack-jax-python
              deptypes:
                - "build"
                - "run"
            - id: spack-jax-venv
              deptypes:
                - "build"
                - "run"
    py-packaging:
      buildable: false
      externals:
        - spec: py-packaging@26.4
          prefix: @TOOLS@
          dependencies:
            - id: spack-jax-python
              deptypes:
                - "build"
                - "run"
            - id: spack-jax-venv
              deptypes:
                - "build"
                - "run"
    py-installer:
      buildable: false
      externals:
        - spec: py-installer@1.1.0
          prefix: @TOOLS@
          dependencies:
            - id: spack-jax-python
              deptypes:
                - "build"
                - "run"
            - id: spack-jax-venv
              deptypes:
                - "build"
                - "run"
    py-pyelftools:
      buildable: false
      externals:
        - spec: py-pyelftools@0.33
          prefix: @TOOLS@
          dependencies:
            - id: spack-jax-python
              deptypes:
                - "build"
                - "run"
            - id: spack-jax-venv
              deptypes:
                - "build"
                - "run"
    patchelf:
      buildable: false
      externals:
        - spec: patchelf@0.19.3
          prefix: @TOOLS@
    hip:
      buildable: false
      externals:
        - spec: hip@7.2.0
          prefix: @ROCM@
    hipblas:
      buildable: false
      externals:
        - spec: hipblas@7.2.0
          prefix: @ROCM@
    hipblaslt:
      buildable: false
      externals:
        - spec: hipblaslt@7.2.0
          prefix: @ROCM@
    hipfft:
      buildable: false
      externals:
        - spec: hipfft@7.2.0
          prefix: @ROCM@
    hipsolver:
      buildable: false
      externals:
        - spec: hipsolver@7.2.0
          prefix: @ROCM@
    hipsparse:
      buildable: false
      externals:
        - spec: hipsparse@7.2.0
          prefix: @ROCM@
    miopen-hip:
      buildable: false
      externals:
        - spec: miopen-hip@7.2.0
          prefix: @ROCM@
    rccl:
      buildable: false
      externals:
        - spec: rccl@7.2.0
          prefix: @ROCM@
    rocblas:
      buildable: false
      externals:
        - spec: rocblas@7.2.0
          prefix: @ROCM@
    rocm-smi-lib:
      buildable: false
      externals:
        - spec: rocm-smi-lib@7.2.0
          prefix: @ROCM@
    rocprofiler-sdk:
      buildable: false
      externals:
        - spec: rocprofiler-sdk@7.2.0
          prefix: @ROCM@
    rocsolver:
      buildable: false
      externals:
        - spec: rocsolver@7.2.0
          prefix: @ROCM@
    gcc:
      buildable: false
      externals:
        - spec: "gcc@0 languages=c"
          prefix: /nothing-is-compiled
          extra_attributes:
            compilers:
              c: /nothing-is-compiled/gcc
    py-jax:
      require:
        - "build_system=wheel ~cuda"
    py-jaxlib:
      require:
        - "build_system=wheel ~cuda"
    py-jax-rocm-plugin:
      require:
        - build_system=wheel
    py-jax-rocm-pjrt:
      require:
        - build_system=wheel
    acfl:
      buildable: false
    amdblis:
      buildable: false
    amdlibflame:
      buildable: false
    amdsmi:
      buildable: false
    aocc:
      buildable: false
    apple-clang:
      buildable: false
    apple-gl:
      buildable: false
    apple-libuuid:
      buildable: false
    aqlprofile:
      buildable: false
    armpl-gcc:
      buildable: false
    atfl:
      buildable: false
    atlas:
      buildable: false
    autoconf:
      buildable: false
    autogen:
      buildable: false
    automake:
      buildable: false
    bazel:
      buildable: false
    binutils:
      buildable: false
    blis:
      buildable: false
    boost:
      buildable: false
    bzip2:
      buildable: false
    cce:
      buildable: false
    clblast:
      buildable: false
    cmake:
      buildable: false
    comgr:
      buildable: false
    composable-kernel:
      buildable: false
    cray-libsci:
      buildable: false
    cuda:
      buildable: false
    cudnn:
      buildable: false
    dejagnu:
      buildable: false
    diffutils:
      buildable: false
    egl:
      buildable: false
    elfutils:
      buildable: false
    essl:
      buildable: false
    expat:
      buildable: false
    expect:
      buildable: false
    fj:
      buildable: false
    flex:
      buildable: false
    flexiblas:
      buildable: false
    fmt:
      buildable: false
    frugally-deep:
      buildable: false
    fujitsu-ssl2:
      buildable: false
    gawk:
      buildable: false
    gdbm:
      buildable: false
    gettext:
      buildable: false
    git:
      buildable: false
    glibc:
      buildable: false
    glog:
      buildable: false
    glx:
      buildable: false
    gmake:
      buildable: false
    gmp:
      buildable: false
    gnat:
      buildable: false
    gnuconfig:
      buildable: false
    googletest:
      buildable: false
    gotcha:
      buildable: false
    guile:
      buildable: false
    half:
      buildable: false
    hipblas-common:
      buildable: false
    hipcc:
      buildable: false
    hipcub:
      buildable: false
    hipify-clang:
      buildable: false
    hiprand:
      buildable: false
    hipsparselt:
      buildable: false
    hsa-amd-aqlprofile:
      buildable: false
    hsa-rocr-dev:
      buildable: false
    hsakmt-roct:
      buildable: false
    intel-oneapi-compilers:
      buildable: false
    intel-oneapi-compilers-classic:
      buildable: false
    intel-oneapi-mkl:
      buildable: false
    isl:
      buildable: false
    libdrm:
      buildable: false
    libedit:
      buildable: false
    libffi:
      buildable: false
    libflame:
      buildable: false
    libiconv:
      buildable: false
    libtool:
      buildable: false
    libx11:
      buildable: false
    libxcrypt:
      buildable: false
    llvm:
      buildable: false
    llvm-amdgpu:
      buildable: false
    m4:
      buildable: false
    meson:
      buildable: false
    mold:
      buildable: false
    mpc:
      buildable: false
    mpfr:
      buildable: false
    msgpack-c:
      buildable: false
    msvc:
      buildable: false
    musl:
      buildable: false
    nag:
      buildable: false
    nccl:
      buildable: false
    ncurses:
      buildable: false
    netlib-lapack:
      buildable: false
    netlib-xblas:
      buildable: false
    ninja:
      buildable: false
    nlohmann-json:
      buildable: false
    numactl:
      buildable: false
    nvhpc:
      buildable: false
    nvpl-blas:
      buildable: false
    nvpl-lapack:
      buildable: false
    nvptx-tools:
      buildable: false
    openblas:
      buildable: false
    openssl:
      buildable: false
    osmesa:
      buildable: false
    ossp-uuid:
      buildable: false
    perl:
      buildable: false
    perl-file-which:
      buildable: false
    perl-uri-encode:
      buildable: false
    pkg-config:
      buildable: false
    pkgconf:
      buildable: false
    procps:
      buildable: false
    py-attrs:
      buildable: false
    py-build:
      buildable: false
    py-colorama:
      buildable: false
    py-cppheaderparser:
      buildable: false
    py-cython:
      buildable: false
    py-flit-core:
      buildable: false
    py-hatch-fancy-pypi-readme:
      buildable: false
    py-hatch-vcs:
      buildable: false
    py-hatchling:
      buildable: false
    py-hypothesis:
      buildable: false
    py-importlib-metadata:
      buildable: false
    py-jax-cuda-plugin:
      buildable: false
    py-joblib:
      buildable: false
    py-meson-python:
      buildable: false
    py-msgpack:
      buildable: false
    py-pip:
      buildable: false
    py-pooch:
      buildable: false
    py-pyaml:
      buildable: false
    py-pybind11:
      buildable: false
    py-pyparsing:
      buildable: false
    py-pyproject-metadata:
      buildable: false
    py-pytest:
      buildable: false
    py-pythran:
      buildable: false
    py-pyyaml:
      buildable: false
    py-setuptools:
      buildable: false
    py-six:
      buildable: false
    py-tomli:
      buildable: false
    py-typing-extensions:
      buildable: false
    py-virtualenv:
      buildable: false
    py-wheel:
      buildable: false
    readline:
      buildable: false
    rocdecode:
      buildable: false
    rocfft:
      buildable: false
    rocm-clang-ocl:
      buildable: false
    rocm-cmake:
      buildable: false
    rocm-core:
      buildable: false
    rocm-openmp-extras:
      buildable: false
    rocminfo:
      buildable: false
    rocmlir:
      buildable: false
    rocprim:
      buildable: false
    rocprofiler-register:
      buildable: false
    rocrand:
      buildable: false
    rocsparse:
      buildable: false
    roctracer-dev:
      buildable: false
    roctracer-dev-api:
      buildable: false
    sqlite:
      buildable: false
    suite-sparse:
      buildable: false
    tcl:
      buildable: false
    texinfo:
      buildable: false
    tix:
      buildable: false
    tk:
      buildable: false
    util-linux-uuid:
      buildable: false
    veclibfort:
      buildable: false
    wgl:
      buildable: false
    xl:
      buildable: false
    xproto:
      buildable: false
    xxd-standalone:
      buildable: false
    xz:
      buildable: false
    zip:
      buildable: false
    zlib:
      buildable: false
    zlib-ng:
      buildable: false
    zstd:
      buildable: false
