from pathlib import Path

import av
import numpy as np
import pytest

import eigenphrase
from eigenphrase import Collection, InputError
from eigenphrase.gathering import gather, list_sources
from eigenphrase.media.decoding import decode

pytestmark = pytest.mark.usefixtures("here")


def film(name, frames=120, rate=4):
    """Frame n is a plain grey of level 2n."""
    Path(name).parent.mkdir(exist_ok=True)
    with av.open(name, "w") as container:
        stream = container.add_stream("libx264", rate, {"g": "24"}, width=32, height=32)
        for number in range(frames):
            picture = av.VideoFrame.from_ndarray(np.full((32, 32, 3), 2 * number, np.uint8))
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    return name


def level(source):
    return np.asarray(decode(source)).mean()


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv", "clip.ts"])
def test_a_video_is_its_frames_with_their_times_in_any_order(name, encoder):
    eigenphrase.embed(film(name), "e.npz", model=encoder)
    found = gather("e.npz")
    assert (found.paths[2], found.columns["time"].tolist()) == (f"{name}#t=2", list(range(30)))
    np.testing.assert_allclose(found.measurements["brightness"] * 255, 8 * np.arange(30), atol=3)
    np.testing.assert_allclose([level(found.source(row)) for row in (29, 3, 17)], [232, 24, 136], atol=3)


def test_no_frame_is_taken_twice_and_none_is_decoded_twice(encoder, monkeypatch):
    often = Collection(film("clip.mp4", 6), frames_every=0.1)
    assert gather(often, encoder).columns["time"].tolist() == [0, 0.25, 0.5, 0.75, 1, 1.25]
    monkeypatch.setattr("eigenphrase.collection.clips.Clip", None)
    assert len(gather(often, encoder)) == 6


def test_folders_of_videos_give_labels():
    for name in ("v/open/a.mp4", "v/shut/a.mp4"):
        Path(name).parent.mkdir(parents=True)
        film(name, 8)
    assert list_sources("v").columns["label"].tolist() == ["open", "open", "shut", "shut"]


def test_what_is_no_video_names_the_cause(photos):
    Path("clip.mp4").write_text("junk")
    with pytest.raises(InputError, match="no video"):
        list_sources("clip.mp4")
    with pytest.raises(InputError, match="is for videos"):
        list_sources(Collection(photos, frames_every=2))
    with pytest.raises(InputError, match="positive"):
        Collection("clip.mp4", frames_every=0)
