import pytest

import eigenphrase
from tests.fakes import PixelEncoder


def test_one_callback_hears_of_every_photo(scene_folder, empty_cache):
    heard = []
    with eigenphrase.on_progress(lambda *step: heard.append(step)):
        eigenphrase.embed(scene_folder, model=PixelEncoder())
    assert heard == [("Reading photos", done, 48) for done in range(1, 49)]


def test_raising_in_the_callback_stops_the_work(scene_folder, empty_cache):
    def cancel(task, done, total):
        if done == 5:
            raise InterruptedError

    encoder = PixelEncoder()
    with pytest.raises(InterruptedError), eigenphrase.on_progress(cancel):
        eigenphrase.embed(scene_folder, model=encoder)
    assert encoder.encoded <= 5


def test_the_library_names_a_parameter_and_the_command_line_its_flag(cli):
    with pytest.raises(eigenphrase.InputError, match=r"^`same_above` is a cosine"):
        eigenphrase.compare("a", "b", same_above=2)
    assert "--same-above is a cosine" in cli("compare", "a", "b", "--same-above", 2).err
