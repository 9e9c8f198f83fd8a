"""What `activate` gives a job: the guard for any JAX, and RCCL's network plugin."""

import pytest

from support import machine, net_plugin, nodes, real, run
from support.small_site import NEW, OLD, Site


@pytest.fixture(scope="module")
def site(folder):
    site = Site(folder / "site")
    site.install()
    return site


def other_jax(site, node, **variables):
    """Upstream's, for the CPU, as conda or a lock file from elsewhere gives it."""
    path = ":".join(map(str, real.without_gpu("0.12.1")))
    script = f"{real.numpy_venv()}/bin/python -c 'import jax; print(jax.default_backend())'"
    return site.shell(script, ok=None, PYTHONPATH=path, **nodes.variables(node), **variables)


@pytest.mark.parametrize("variables", [{}, {"JAX_PLATFORMS": "cuda,cpu"}])
def test_another_jax_fails_on_a_gpu_node(site, variables):
    done = other_jax(site, "amd", **variables)
    assert (done.returncode, done.stdout) == (1, "")
    assert "jax 0.12.1 in " in done.stderr
    assert "to get the site's, run `uv lock" in done.stderr


def test_the_cure_for_another_jax_gives_the_sites(site):
    script = f"""
        python -m venv other; . other/bin/activate
        env -u PIP_CONSTRAINT pip install jax=={NEW}
        pip install --upgrade jax
        pip freeze"""
    assert f"jax=={NEW}+rocm7.14.0." in site.shell(script).stdout.rpartition("Successfully")[2]


def test_another_jax_that_may_use_the_cpu(site):
    done = other_jax(site, "amd", JAX_PLATFORMS="cpu")
    assert (done.stdout, done.stderr) == ("cpu\n", "")
    done = other_jax(site, "login")
    assert done.stdout == "cpu\n"
    assert done.stderr.startswith("JAX runs on the CPU: ")


@pytest.mark.parametrize("shell, script", [("bash", ""), ("tcsh", ".csh"), ("fish", ".fish")])
@pytest.mark.parametrize("theirs", [[], ["/a b", "/c"]])
def test_pythonpath_gets_one_entry_and_is_restored(site, shell, script, theirs):
    loading, showing = f"source {site.dir}/activate{script}", "printenv PYTHONPATH || true"
    lines = "\n".join([loading, loading, showing, "deactivate", showing, ""])
    env = {"PATH": "/usr/bin:/bin", "HOME": str(site.top)}
    env.update({"PYTHONPATH": ":".join(theirs)} if theirs else {})
    said = run(machine.program(shell), input=lines, env=env).stdout.splitlines()
    ours = f"{site.dir}/venv/share/spack-jax/guard.zip"
    assert said == [":".join([ours, *theirs]), *([":".join(theirs)] if theirs else [])]


def test_a_folder_for_the_cpu_leaves_pythonpath_alone(site):
    site.install(OLD, None, folder=site.top / "cpu")
    assert (
        site.shell('echo "[${PYTHONPATH-}]"', f"source {site.top}/cpu/activate").stdout == "[]\n"
    )


def test_a_folder_keeps_its_network_plugin_until_told_otherwise(tmp_path):
    site, library = Site(tmp_path / "site"), net_plugin.build(tmp_path / "ofi's")

    def plugin():
        return site.shell('echo "${NCCL_NET_PLUGIN-}"').stdout.strip()

    site.install()
    site.run("install", "--dir", site.dir, "--net-plugin", library.parents[1])
    assert plugin() == str(library)
    for wrong in (tmp_path / "nothing", site.dir / "activate", site.rocm() / "lib/libamdhip64.so"):
        done = site.run("install", "--dir", site.dir, "--net-plugin", wrong, ok=False)
        assert "found no network plugin" in done.stderr
    site.install(OLD)
    site.run("rollback", "--dir", site.dir)
    assert plugin() == str(library)
    library.unlink()
    assert f"{library} does not load" in site.run("install", "--dir", site.dir).stderr
    site.run("install", "--dir", site.dir, "--net-plugin", "None")
    assert plugin() == ""
