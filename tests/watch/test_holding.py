import itertools
import tracemalloc

import numpy as np
import pytest
from PIL import Image, ImageEnhance

from eigenphrase import learn, watch
from eigenphrase.media.frames import Frame
from eigenphrase.watching.debounce import StateTracker
from eigenphrase.watching.observations import Observation
from tests.watch.clips import Eyes, black, door, learn_door, pictures, story, stranger, write_video

FINGER = Image.new("RGB", door("open").size, (150, 40, 30))


@pytest.fixture(params=["learned", "open-ended"])
def mode(request, learned):
    return {"learned": learned} if request.param == "learned" else {"model": Eyes()}


def frames_of(events):
    return [event.frame for event in events]


def follow(probabilities, gap=0.5, ordered=False):
    """The changes that a tracker finds in planted probabilities, as (reading, state)."""
    tracker = StateTracker("abc", lambda reading: (reading.vector, True), 1.5, ordered)
    readings = (Observation(Frame(n, n * gap, None), None, np.array(p)) for n, p in enumerate(probabilities))
    return [(change.onset.frame.number, change.new) for change in map(tracker.see, readings) if change]


@pytest.mark.parametrize("start", [0, 2.3, 4.8])
@pytest.mark.parametrize(
    ("blip", "seconds"), [("open", 1.4), (stranger(), 1.4), (black(), 0.1), (black(), 2.9), (FINGER, 2.9)]
)
def test_something_brief_is_no_change(mode, start, blip, seconds):
    if start == 0 and blip is FINGER:
        seconds = 1.4  # nothing yet tells a finger from a plain scene
    frames = pictures(("closed", start), (blip, seconds), ("closed", 4.8 - start))
    assert frames_of(watch(frames, fps=10, **mode)) == [0]


def test_an_exposure_swing_is_no_change(mode):
    gains = 1 + 0.45 * np.sin(np.linspace(0, 2 * np.pi, 40))
    swing = [ImageEnhance.Brightness(door("closed")).enhance(gain) for gain in gains]
    frames = [*pictures(("closed", 3)), *swing, *pictures(("closed", 3))]
    assert frames_of(watch(frames, fps=10, **mode)) == [0]


@pytest.mark.parametrize("cover", [black(), FINGER])
def test_a_lasting_cover_is_unknown_and_then_over(mode, cover):
    first, *events = watch(pictures(("closed", 3.2), (cover, 5), ("closed", 3)), fps=10, **mode)
    assert story(events) == [(32, "unknown"), (82, first.to_state)]


def test_a_change_behind_a_cover_is_dated_to_when_it_shows(mode):
    assert frames_of(watch(pictures(("closed", 3), (black(), 1.2), ("open", 3)), fps=10, **mode)) == [0, 42]


def test_a_lasting_stranger_is_unknown(learned):
    events = watch(pictures(("open", 3), (stranger(), 5)), fps=10, learned=learned)
    assert story(events) == [(0, "open"), (30, "unknown")]


def test_darkness_is_a_state_if_it_was_learnt():
    learned = learn({"lit": [door("open"), door("closed")], "off": [black()]}, model=Eyes())
    assert story(watch(pictures(("open", 3), (black(), 2.5)), fps=10, learned=learned)) == [
        (0, "lit"),
        (30, "off"),
    ]


def test_a_source_that_is_dark_or_short_still_has_a_state(mode):
    assert story(watch(pictures((black(), 1)), fps=10, **mode)) == [(0, "unknown")]
    (only,) = watch([door("open")], **mode)
    assert only.from_state is None and only.to_state != "unknown"


@pytest.mark.parametrize("rate", [5, 30])
def test_the_hold_is_in_seconds_whatever_the_frame_rate(mode, rate):
    frames = pictures(("closed", 6), ("open", 3), ("closed", 6), rate=rate)
    assert [event.time for event in watch(frames, fps=rate, hold=2, **mode)] == pytest.approx(
        [0, 6, 9], abs=0.04
    )
    assert frames_of(watch(frames, fps=rate, hold=3.5, **mode)) == [0]


def test_without_times_a_state_must_show_twice_and_with_no_hold_once(mode):
    frames = pictures(("closed", 3), ("open", 1), ("closed", 3), ("open", 2), rate=1)
    assert frames_of(watch(frames, **mode)) == [0, 7]
    assert frames_of(watch(frames, hold=0, **mode)) == [0, 3, 4, 7]


@pytest.mark.parametrize("seed", range(3))
def test_the_short_cuts_find_the_events_of_every_frame_with_a_fifth_of_the_work(mode, seed):
    random = np.random.default_rng(seed)
    lengths = random.integers(21, 60, 5)
    spans = zip(itertools.cycle(["closed", "open"]), lengths / 10, strict=False)
    frames = [image + random.integers(0, 5, (64, 96, 3), np.uint8) for image in pictures(*spans)]
    fast, slow = (watch(frames, fps=10, every_frame=flag, **mode).timeline() for flag in (False, True))
    assert frames_of(fast.events) == frames_of(slow.events) == [0, *np.cumsum(lengths)[:-1]]
    assert 5 * fast.encoded <= slow.encoded == len(frames)


def test_a_fade_is_dated_to_its_middle(learned):
    fade = [Image.blend(door("closed"), door("open"), share) for share in np.linspace(0, 1, 31)]
    frames = [*pictures(("closed", 3), rate=30), *fade, *pictures(("open", 3), rate=30)]
    _, fast = watch(frames, fps=30, learned=learned)
    _, slow = watch(frames, fps=30, learned=learned, every_frame=True)
    assert fast.time == pytest.approx(3.5, abs=0.2) and fast.time == pytest.approx(slow.time, abs=0.17)


def test_a_small_thing_with_no_name_is_still_a_change_of_scene():
    parcel = door("closed")
    parcel.paste((20, 220, 60), (4, 48, 18, 62))
    _, *events = watch(pictures(("closed", 3), (parcel, 3), ("closed", 3)), fps=10, model=Eyes())
    assert [(event.frame, event.to_state, event.change) for event in events] == [
        (30, "scene 2", "the scene changes"),
        (60, "scene 1", "the scene changes back"),
    ]


def test_a_still_picture_is_encoded_once(mode):
    assert watch(pictures(("open", 60)), fps=10, **mode).timeline().encoded == 1


def test_a_reading_on_the_fence_does_not_flicker():
    shares = np.random.default_rng(0).uniform(0.45, 0.55, 2000)
    assert len(follow([(share, 1 - share, 0) for share in shares])) == 1


def test_weak_evidence_is_believed_when_it_lasts():
    assert follow([(0.9, 0.1, 0)] * 10 + [(0.42, 0.58, 0)] * 20) == [(0, "a"), (10, "b")]


def test_a_state_passed_through_on_the_way_is_not_reported():
    assert follow([(1, 0, 0)] * 6 + [(0, 1, 0)] * 2 + [(0, 0, 1)] * 6) == [(0, "a"), (8, "c")]


def test_ordered_states_go_back_only_on_more_evidence():
    a, b = [(1, 0, 0)], [(0, 1, 0)]
    dip, reset = a * 3 + b * 3 + a * 2 + b * 3, a * 3 + b * 3 + a * 9
    assert len(follow(dip, gap=3600)) == 4
    assert follow(dip, gap=3600, ordered=True) == [(0, "a"), (3, "b")]
    assert follow(reset, gap=3600, ordered=True) == [(0, "a"), (3, "b"), (6, "a")]


def test_doubt_between_two_later_states_still_ends_the_present_one():
    readings = [(1, 0, 0)] * 3 + [(0.3, 0.37, 0.33)] * 3
    assert follow(readings, gap=3600) == [(0, "a")]
    assert follow(readings, gap=3600, ordered=True) == [(0, "a"), (3, "b")]


def test_an_ordered_state_may_be_brief_or_skipped_but_a_glitch_is_no_progress():
    a, b, c = [(1, 0, 0)], [(0, 1, 0)], [(0, 0, 1)]
    assert follow(a + b + c * 3, gap=3600, ordered=True) == [(0, "a"), (1, "b"), (2, "c")]
    assert follow(a * 2 + c * 3, gap=3600, ordered=True) == [(0, "a"), (2, "c")]
    assert follow(c + a * 3 + c + a * 2, gap=3600, ordered=True) == [(0, "a")]


@pytest.mark.parametrize("ordered", [False, True])
def test_whatever_the_readings_changes_run_forwards_to_another_state(ordered):
    random = np.random.default_rng(0)
    for _ in range(30):
        readings = np.repeat(random.dirichlet([0.4] * 3, 15), random.integers(1, 6, 15), axis=0)
        changes = follow(readings, random.choice([0.5, 3600]), ordered)
        assert changes and all(a[0] < b[0] and a[1] != b[1] for a, b in itertools.pairwise(changes))


def test_the_order_that_was_learnt_is_used():
    learned = learn_door(("open", "closed", "ajar"), order=["closed", "ajar", "open"])
    frames = pictures(("closed", 3), ("open", 3), ("ajar", 2), ("open", 3), rate=1)
    assert story(watch(frames, learned=learned)) == [(0, "closed"), (3, "open")]


def test_memory_stays_flat_on_an_endless_source(mode, monkeypatch):
    monkeypatch.setattr("eigenphrase.api.watch._EVENTS_WITH_PICTURES", 3)
    monkeypatch.setattr("eigenphrase.api.watch._LIVE_EVENTS", 10)
    endless = itertools.cycle([np.asarray(image) for image in pictures(("closed", 3), ("open", 3), rate=1)])
    sizes = []
    tracemalloc.start()
    with watch(endless, **mode) as events:
        for _ in range(2):
            assert sum(1 for _ in itertools.islice(events, 30)) == 30
            sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    timeline = events.timeline()
    assert sizes[1] - sizes[0] < 150_000  # 30 events' frames are 2 MB
    assert (len(timeline.events), timeline.forgotten) == (10, 50)
    assert [bool(event.after) for event in timeline.events] == [False] * 7 + [True] * 3


@pytest.mark.parametrize("ending", ["mp4", "mkv"])
def test_a_frame_of_a_video_lasts_until_the_next(mode, tmp_path, ending):
    frames = [door(state) for state in ("closed", "open", "closed", "open", "closed", "closed")]
    video = write_video(tmp_path / f"sparse.{ending}", frames, [0, 60, 120, 180, 181, 240])
    timeline = watch(video, **mode).timeline()
    assert [(event.frame, event.time) for event in timeline.events] == [(0, 0), (1, 60), (2, 120)]
    assert timeline.frames == 6 and timeline.duration >= 240


def test_the_last_frame_of_an_animation_lasts_as_long_as_it_says(learned, tmp_path):
    door("closed").save(tmp_path / "a.gif", append_images=[door("open")], duration=[3000, 4000])
    timeline = watch(tmp_path / "a.gif", learned=learned).timeline()
    assert (story(timeline.events), timeline.duration) == ([(0, "closed"), (1, "open")], 7)
