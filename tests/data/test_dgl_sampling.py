import numpy as np
import pytest
import torch
from scipy import sparse

from hetero_experts.data.graphs.graph import Relation
from hetero_experts.data.metapaths.dgl_sampling import dgl_graph, dgl_seeded
from hetero_experts.data.metapaths.paths import Step

dgl = pytest.importorskip("dgl")


def test_edges_point_to_the_start_whatever_the_names():
    step = Step(Relation("_N", "SRC/a:b", "type0"))
    matrix = sparse.csr_array(np.array([[0, 1, 1, 0], [1, 0, 0, 0], [0, 0, 0, 0]]))
    matrices = {step: matrix, step.back: matrix.T.tocsr()}
    graph, edge_types = dgl_graph(matrices, {"_N": 3, "type0": 4, "alone": 1})
    assert [each.tolist() for each in graph.edges(etype=edge_types[step])] == [[1, 2, 0], [0, 0, 1]]
    assert [graph.num_nodes(name) for name in edge_types[step][::2]] == [4, 3]
    assert edge_types[step.back][::2] == edge_types[step][::-2]


def test_a_seeded_block_repeats_on_one_thread_and_restores_the_count():
    threads, draws = torch.get_num_threads(), []
    torch.set_num_threads(2)
    try:
        for seed in (2**40, 2**40, 1):
            with dgl_seeded(seed):
                assert dgl.utils.get_num_threads() == 1
                draws.append(dgl.random.choice(1000, 5).tolist())
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(threads)
    assert draws[0] == draws[1] != draws[2]
