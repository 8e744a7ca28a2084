"""What lets a large run fit: mapped arrays, shared files, early refusal and checkpoints."""

import numpy as np
import pytest

import hetero_experts as hx
from hetero_experts import storage
from hetero_experts.learning.training import checkpoints
from hetero_experts.storage import mapping
from tests.generated import league, library
from tests.project import nodes_run


def test_large_arrays_are_mapped_and_writing_to_them_changes_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(mapping, "LARGE_BYTES", 100)
    arrays = [np.arange(300).reshape(50, 6).astype(kind) for kind in ("?", "i1", "f4", "i8")]
    storage.save([np.arange(3), *arrays], tmp_path / "file")
    small, *large = storage.load(tmp_path / "file")
    assert not isinstance(small.base, np.memmap)
    for array, loaded in zip(arrays, large, strict=True):
        for mapped in (loaded, storage.spill(array)):
            assert isinstance(mapped.base, np.memmap)
            np.testing.assert_array_equal(mapped, array, strict=True)
            mapped[:] = 0
    np.testing.assert_array_equal(storage.load(tmp_path / "file")[-1], arrays[-1])


def test_mapped_channels_give_the_same_model(monkeypatch):
    graph, labels = library()
    expected = hx.NodeClassifier(epochs=2).fit(graph, "paper", labels).predict_proba(graph)
    monkeypatch.setattr(mapping, "LARGE_BYTES", 100)
    monkeypatch.setattr(
        "hetero_experts.learning.training.hardware.Hardware.has_room_for", lambda *_: False
    )
    model = hx.NodeClassifier(epochs=2).fit(graph, "paper", labels)
    assert isinstance(model._prepared(graph).labels["paper-author-paper"].base, np.memmap)
    assert model.predict_proba(graph).equals(expected)


def test_an_unchanged_artifact_is_stored_once_unless_that_file_is_damaged(project):
    def run():
        project.run("--pipelines", "ingestion", "--tags", "hope")
        return [*project.versions("graph.safetensors"), *project.versions("training_graph.*")]

    run()
    files = run()
    assert len(files) == 4
    assert len({file.stat().st_ino for file in files}) == 1
    files[0].write_bytes(files[0].read_bytes()[:-1] + b"\x07")
    assert len({file.stat().st_ino for file in run()}) == 2
    assert (
        project.latest("graph").fingerprint == hx.load_dataset(project.graph_yml).graph.fingerprint
    )


def test_a_job_that_cannot_fit_is_refused_before_its_embeddings(project, monkeypatch):
    output = project.run(
        "--pipelines", "hope", "--params", "channels.max_gigabytes=1e-6", fails=True
    )
    assert "lower channels.hops or embeddings.embedding_dim" in output
    assert "hope.fit_embeddings" not in nodes_run(output)

    monkeypatch.setattr("psutil.virtual_memory", lambda: type("Memory", (), {"total": 10_000}))
    graph, labels = library()
    with pytest.raises(hx.InputError, match=r"there are 1e-05 GB\. Lower channels\.hops"):
        hx.NodeClassifier().fit(graph, "paper", labels)
    with pytest.raises(hx.InputError, match=r"Lower diffusion\.widths"):
        hx.ExpertPool().fit(league(), "player")


def test_a_run_that_was_cut_off_resumes_to_the_same_model(project, monkeypatch):
    arguments = "--pipelines", "hope", "--params", "hope.epochs=6"
    project.run(*arguments)
    offered, offer = [], checkpoints.Checkpoint.offer

    def offer_or_fail(checkpoint, notes):
        offered.append(len(notes[0]))
        if len(offered) == 4:
            raise OSError("No space left on device")
        offer(checkpoint, notes)

    monkeypatch.setattr(checkpoints, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(checkpoints, "WORK_PER_SAVE", 0)
    monkeypatch.setattr(checkpoints.Checkpoint, "offer", offer_or_fail)
    project.run(*arguments, fails=True)
    project.run(*arguments, "--params", "seed=2,hope.epochs=2")
    project.run(*arguments)
    assert offered == [1, 2, 3, 4, 1, 2, 4, 5, 6]
    first, _, resumed = map(storage.load, project.versions("classifier.safetensors"))
    assert storage.fingerprint(first) == storage.fingerprint(resumed)
    assert not list(project.path.glob("data/06_models/checkpoints/*"))
