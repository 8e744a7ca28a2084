import numpy as np
import pytest

from hetero_experts.data.graphs.matrices import adjacency
from hetero_experts.errors import InputError
from tests.generated import library


@pytest.mark.parametrize("node", [-1, -100_000_000, 3])
def test_rows_outside_a_type_are_refused(node):
    with pytest.raises(InputError, match="outside 0 to 2"):
        adjacency(np.array([0, node]), np.array([0, 0]), (3, 1))


def test_rows_follow_the_ids_asked_for():
    graph, _ = library()
    assert graph.rows("paper", ["doi-002", "doi-000", "doi-002"]).tolist() == [2, 0, 2]
    assert graph.rows("paper", "doi-001").tolist() == [1]


def test_unknown_ids_and_types_are_named():
    graph, _ = library()
    with pytest.raises(InputError, match=r"no 'paper' with the id 7\. Its ids look like 'doi-000'"):
        graph.rows("paper", [7])
    with pytest.raises(InputError, match="Did you mean 'paper'"):
        graph.ids_of("papers")
