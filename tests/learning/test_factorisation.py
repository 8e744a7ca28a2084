import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from hetero_experts.learning.embeddings.factorisation import truncated_svd


@given(st.integers(1, 60), st.integers(1, 60), st.integers(1, 12), st.integers(1, 8))
def test_it_finds_the_exact_svd_of_a_matrix_of_low_rank(rows, columns, rank, count):
    rng, rank = np.random.default_rng(rank), min(rank, rows, columns)
    left, right = (np.linalg.qr(rng.normal(size=(n, rank)))[0] for n in (rows, columns))
    spectrum = 0.7 ** np.arange(rank)
    values, vectors = truncated_svd(sparse.csr_array(left * spectrum @ right.T), count, 3)
    found = min(rank, count)
    np.testing.assert_allclose(values[:found], spectrum[:found], rtol=1e-3)
    assert (values[found:] < 1e-4).all()
    np.testing.assert_allclose(abs(right.T @ vectors)[:found, :found], np.eye(found), atol=1e-3)
