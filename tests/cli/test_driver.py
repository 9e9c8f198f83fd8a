"""The commands on a node whose kernel driver states its version."""

from support import environment, in_process, nodes, real, small_site, spack_jax, tiny


def test_versions_reads_the_nodes_driver():
    env = environment(**nodes.variables("new driver"))
    said = spack_jax("versions", "--rocm=7.0.2", "--python=3.12", env=env).stdout
    assert "amdgpu 6.14.14 (driver 30.10) supports a newer ROCm" in said


def test_a_driver_that_is_too_old_for_the_rocm_is_quoted_in_a_warning(tmp_path, rocm7):
    wheels = tiny.release(tmp_path / "wheels", "0.10.2")
    in_process.install_wheels(wheels, "--prefix", tmp_path, "--rocm", rocm7)
    site = real.site_of(tmp_path)
    tiny.add_kernel_modules(site)
    found = nodes.doctor(site, node="old driver")
    assert found["status"] == 0
    warning = found["warning driver"]
    assert "6.0 to 7.0 on amdgpu 6.8.5 (driver 6.2), and this is ROCm 7.2.0" in warning
    assert "passed driver" in nodes.doctor(site, node="old driver", options=["--driver=6.14.14"])


def test_install_names_the_rocm_that_would_bring_a_newer_jax(empty_site):
    site = empty_site
    for path in [site.wheels / "releases.json", *site.wheels.glob(f"*rocm7_*{small_site.NEW}*")]:
        path.unlink()
    site.run("release", "add", "--wheelhouse", site.wheels)
    arguments = [*site.arguments(small_site.OLD), "--driver=6.14.14"]
    said = site.run(*arguments).stderr
    assert f"ROCm 10.1 brings JAX {small_site.NEW}; to get it: spack-jax rocm fetch 10.1.0" in said
