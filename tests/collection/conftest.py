import pytest

from tests.encoders.conftest import _no_gpu, encoder, photos, tiny_siglip  # noqa: F401


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
