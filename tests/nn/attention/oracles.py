"""Small graphs of every shape, and the definitions that the routes must agree with."""

import torch
from torch.nn import functional as F

from hetero_experts.nn.attention import neighbourhoods
from hetero_experts.nn.attention.dispatch import block_diagonal
from hetero_experts.nn.attention.sparse import EdgeList


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


def random_matrix(size, density, seed=0):
    return (torch.rand(size, size, generator=seeded(seed)) < density).fill_diagonal_(True)


def clique(size):
    return torch.ones(size, size, dtype=torch.bool)


def scattered(*blocks):
    """The disjoint union of some graphs, with its nodes shuffled."""
    matrix = torch.block_diag(*blocks)
    order = torch.randperm(len(matrix), generator=seeded())
    return matrix[order][:, order]


def routed(matrix):
    return neighbourhoods(F.pad(matrix.sum(1).cumsum(0), (1, 0)), matrix.nonzero()[:, 1])


def edge_list(matrix):
    return EdgeList(*matrix.nonzero().T.contiguous(), len(matrix))


def one_block(matrix):
    order = torch.randperm(len(matrix), generator=seeded()).to(matrix.device)
    return block_diagonal(edge_list(matrix), order, [len(matrix)])


def matrix_of(graph):
    return graph.aggregate(torch.eye(graph.num_nodes)).bool()


ROUTES = {"chosen": routed, "edges": edge_list, "block": one_block}
MATRICES = {
    "single node": clique(1),
    "no edges": torch.eye(9, dtype=torch.bool),
    "sparse": random_matrix(270, 0.02),
    "dense": random_matrix(270, 0.4),
    "symmetric": random_matrix(70, 0.2) | random_matrix(70, 0.2).T,
    "triangular": clique(70).tril(),
    "clique": clique(90),
    "mixed": scattered(clique(260), random_matrix(140, 0.5), clique(7), clique(1), clique(1)),
}


def attention(matrix, sender_scores, receiver_scores, values):
    logits = F.leaky_relu(receiver_scores.T[:, :, None] + sender_scores.T[:, None], 0.2)
    weights = logits.masked_fill(~matrix, -torch.inf).softmax(2)
    return torch.einsum("hij,jhd->ihd", weights, values)


def cosines(matrix, z):
    return F.cosine_similarity(matrix.to(z.dtype), (z @ z.T).sigmoid())


def with_gradients(function, *inputs):
    """A function's result, then the gradients of a fixed random projection of it."""
    inputs = [x.detach().requires_grad_() for x in inputs]
    out = function(*inputs)
    direction = torch.randn(out.shape, generator=seeded(1)).to(out)
    return [out.detach(), *torch.autograd.grad(out, inputs, direction)]


def assert_matches(function, definition, *inputs):
    """Compare values and gradients with those of the definition in float64."""
    tolerance = 1e-4 if inputs[0].dtype == torch.float32 else 1e-10
    expected = with_gradients(definition, *(x.cpu().double() for x in inputs))
    for found, wanted in zip(with_gradients(function, *inputs), expected, strict=True):
        assert (found.dtype, found.device) == (inputs[0].dtype, inputs[0].device)
        torch.testing.assert_close(found.cpu().double(), wanted, atol=tolerance, rtol=tolerance)
