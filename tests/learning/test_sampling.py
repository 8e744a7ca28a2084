import importlib.util
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from scipy import sparse

from hetero_experts.data.graphs.graph import Relation
from hetero_experts.data.metapaths.paths import Step
from hetero_experts.errors import InputError
from hetero_experts.learning.hope.sampling import NeighbourSampler
from hetero_experts.learning.training.weights import seeded, weights_of
from hetero_experts.nn.relational import RGAT, RGCN, RGSN, Edges, Hop
from hetero_experts.storage import fingerprint

needs_dgl = pytest.mark.skipif(not importlib.util.find_spec("dgl"), reason="needs DGL")
every_kind = pytest.mark.parametrize("kind", [RGCN, RGAT, RGSN])

DENSITIES = {("a", "x", "b"): 0.3, ("b", "y", "b"): 0.1, ("b", "z", "c"): 0.2, ("a", "w", "b"): 0}
ROWS = np.array([7, 0, 21, 3, 12])


def graph(scale=1):
    """Weighted operators that isolate node 0 of each type, and features. b is the target."""
    rng = np.random.default_rng(0)
    counts = {"b": 30 * scale, "a": 20 * scale, "c": 9 * scale}
    operators = {}
    for names, density in DENSITIES.items():
        for step in dict.fromkeys([Step(Relation(*names)), Step(Relation(*names)).back]):
            weights = rng.random((counts[step.start], counts[step.end]), dtype=np.float32)
            weights[weights >= density] = weights[0] = weights[:, 0] = 0
            totals = weights.sum(axis=1, keepdims=True).clip(min=1e-9)
            operators[step] = sparse.csr_array(weights / totals)
    widths = {"a": 3, "b": 5, "c": 40}
    return operators, {
        t: rng.standard_normal((n, widths[t]), np.float32) for t, n in counts.items()
    }


def build(kind, neighbourhoods, layers=2):
    widths, relations = neighbourhoods.widths, neighbourhoods.relations
    with seeded(0):
        return kind(widths, relations, 1, 8, layers=layers, dropout=0.5)


@every_kind
@pytest.mark.parametrize("layers", [1, 2, 3])
def test_full_equals_a_pass_over_the_whole_graph(kind, layers):
    operators, features = graph()
    neighbourhoods = NeighbourSampler(operators, features)
    encoder = build(kind, neighbourhoods, layers).eval()
    edges = {
        number: Edges(*map(torch.from_numpy, (matrix.indptr, matrix.indices, matrix.data)))
        for number, (_, matrix) in enumerate(sorted(operators.items()))
    }
    x = {number: torch.from_numpy(features[name]) for number, name in enumerate("abc")}
    hops = [Hop({1: 30}, edges), *[Hop({0: 20, 1: 30, 2: 9}, edges)] * (layers - 1)]
    torch.testing.assert_close(neighbourhoods.full(encoder, ROWS), encoder(x, hops)[ROWS])


@needs_dgl
@every_kind
def test_a_sample_of_everything_equals_full(kind):
    neighbourhoods = NeighbourSampler(*graph())
    encoder = build(kind, neighbourhoods).eval()
    sampled = neighbourhoods.sampled(encoder, ROWS, [99, 99])
    torch.testing.assert_close(sampled, neighbourhoods.full(encoder, ROWS))


@every_kind
def test_full_ignores_chunks_order_company_and_mode(kind):
    whole, chunked = NeighbourSampler(*graph()), NeighbourSampler(*graph(), chunk=100)
    encoder = build(kind, whole)
    before, calls = weights_of(encoder), []
    expected = whole.full(encoder, np.arange(30))
    encoder.layers[0]["1"].register_forward_hook(lambda *call: calls.append(len(call[2])))
    torch.testing.assert_close(chunked.full(encoder, np.arange(30)), expected)
    assert max(calls) <= 4
    for rows in ([9, 2, 9, 29, 2], [4], [0], []):
        torch.testing.assert_close(whole.full(encoder, np.array(rows, dtype=int)), expected[rows])
    assert encoder.training
    assert not expected.requires_grad
    np.testing.assert_equal(weights_of(encoder), before)


@needs_dgl
def test_each_hop_keeps_its_fanout_of_true_neighbours_with_their_weights():
    operators, features = graph()
    ids = {name: np.arange(len(x), dtype=np.float32)[:, None] for name, x in features.items()}
    neighbourhoods = NeighbourSampler(operators, ids)
    encoder, calls = build(RGCN, neighbourhoods), []
    encoder.register_forward_pre_hook(lambda _, arguments: calls.append(arguments))
    neighbourhoods.sampled(encoder, ROWS, [2, 4])
    nodes = {t: x[:, 0].long().numpy() for t, x in calls[0][0].items()}
    assert nodes[1][: len(ROWS)].tolist() == ROWS.tolist()
    for hop, fanout in zip(calls[0][1], [2, 4], strict=True):
        for number, edges in hop.edges.items():
            receiver, sender = neighbourhoods.relations[number]
            matrix = operators[sorted(operators)[number]].toarray()
            for place, row in enumerate(matrix[nodes[receiver][: hop.receivers[receiver]]]):
                part = edges.part(slice(place, place + 1))
                chosen = nodes[sender][part.senders.numpy()]
                assert len(set(chosen)) == len(chosen) == min(fanout, np.count_nonzero(row))
                assert row[chosen].all()
                np.testing.assert_allclose(part.weights, row[chosen] / row[chosen].sum(), 1e-5)


@needs_dgl
@every_kind
@pytest.mark.parametrize("rows", [[0], [5], [0, 5]])
@pytest.mark.parametrize("linked", [True, False])
def test_degenerate_batches_have_finite_gradients(kind, rows, linked):
    operators, features = graph()
    features["b"][0] = 0
    features["c"] = features["c"][:, :0]
    neighbourhoods = NeighbourSampler(operators if linked else {}, features)
    encoder = build(kind, neighbourhoods)
    neighbourhoods.sampled(encoder, np.array(rows), [2, 2]).sin().sum().backward()
    assert all(each.grad.isfinite().all() for each in encoder.parameters() if each.numel())
    assert neighbourhoods.full(encoder, np.array(rows)).isfinite().all()


def training_digest(seed):
    neighbourhoods, results = NeighbourSampler(*graph(scale=40)), []
    for kind in (RGCN, RGAT, RGSN):
        encoder = build(kind, neighbourhoods)
        with seeded(seed):
            neighbourhoods.sampled(encoder, np.arange(600), [15, 20]).sin().sum().backward()
        results += [each.grad.numpy() for each in encoder.parameters()]
    return fingerprint(results)


@needs_dgl
def test_a_seed_gives_the_same_gradients_in_two_processes_with_two_threads():
    script = (
        "import torch; from tests.learning.test_sampling import training_digest\n"
        "torch.set_num_threads(2); print(training_digest(1), torch.get_num_threads())"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    first, second = (
        subprocess.check_output([sys.executable, "-c", script], env=environment) for _ in range(2)
    )
    assert first == second
    assert first.split()[1] == b"2"


@needs_dgl
def test_the_sample_follows_the_seed_and_not_the_calling_thread():
    neighbourhoods = NeighbourSampler(*graph())
    encoder = build(RGCN, neighbourhoods).eval()

    def sample(seed):
        with seeded(seed):
            return neighbourhoods.sampled(encoder, ROWS, [2, 2])

    with ThreadPoolExecutor(1) as pool:
        assert torch.equal(sample(1), pool.submit(sample, 1).result())
    assert not torch.equal(sample(1), sample(2))


def test_only_sampling_needs_dgl(monkeypatch):
    monkeypatch.setitem(sys.modules, "dgl", None)
    neighbourhoods = NeighbourSampler(*graph())
    encoder = build(RGCN, neighbourhoods)
    assert neighbourhoods.full(encoder, ROWS).shape == (5, 2, 8)
    with pytest.raises(InputError, match=r"R-GCN.* needs DGL 1\.1\.3.*3\.11 on Linux and macOS"):
        neighbourhoods.sampled(encoder, ROWS, [2, 2])
