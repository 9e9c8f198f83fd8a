"""What counts as a password in a message."""

import pytest

from spack_repo.jax_rocm.common.errors import JaxSetupError, without_secrets


@pytest.mark.parametrize(
    "secret",
    [
        "ada:hunter2",
        "ada:hunter2 hunter3",
        "ada:12 hunter2",
        "ada:hunter2/x hunter3",
        "ada:a@b hunter2",
        "ada:p%40ss",
        "a-token",
    ],
)
def test_all_that_stands_before_the_host_is_hidden(secret):
    said = without_secrets(f"cannot read https://{secret}@example.org:8443/simple: 403")
    assert said == "cannot read https://****@example.org:8443/simple: 403"


@pytest.mark.parametrize("form", ["{}", "--proxy={}", "'{}'", "see ({})"])
def test_so_is_a_password_with_no_scheme(form):
    assert without_secrets(form.format("ada:hunter2@proxy:80")) == form.format("****@proxy:80")


@pytest.mark.parametrize(
    "text",
    [
        "py-jax@0.12:^hip@7",
        "py-jax@0.9:0.10 amdgpu_target=gfx90a:xnack- ^hip@7.2",
        "https://example.org:8443/simple has no py-jax@0.10.2",
        "write to ada@example.org",
    ],
)
def test_a_spec_a_port_or_an_address_stays(text):
    assert without_secrets(text) == text


def test_an_error_hides_one_in_each_of_its_lines():
    error = JaxSetupError("cannot read http://a:b@one", "nor http://c:d@two\nor e:f@three")
    assert str(error) == "cannot read http://****@one\n  nor http://****@two\n  or ****@three"
