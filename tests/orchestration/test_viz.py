import json

import pytest

from tests.processes import finish, running


def test_kedro_viz_has_a_layer_and_a_preview_for_every_artifact(project):
    pytest.importorskip("kedro_viz")
    project.run("--pipelines", "__default__,baseline", "--params", "baseline.pretraining_epochs=2")
    with running("kedro", "viz", "build", "--include-previews", cwd=project.path) as process:
        assert finish(process) == 0
    api = project.path / "build/api"
    flowchart = json.loads((api / "main").read_text())
    assert flowchart["layers"][0] == "raw"
    assert flowchart["layers"][-1] == "reporting"
    datasets = [
        node
        for node in flowchart["nodes"]
        if node["type"] == "data" and "study" not in node["name"]
    ]
    assert len(datasets) > 30
    for node in datasets:
        assert node["layer"], node["name"]
        if node["layer"] != "raw":
            details = json.loads((api / "nodes" / node["id"]).read_text())
            assert details["preview_type"] == "TablePreview", node["name"]
            assert details["preview"]["data"], node["name"]
