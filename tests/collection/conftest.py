from tests.encoders.conftest import _no_gpu, encoder, photos, tiny_siglip  # noqa: F401
