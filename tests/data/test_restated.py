"""Meta-paths that restate the edges to predict are refused, and those that only help are not."""

import itertools

import numpy as np
import pandas as pd
import pytest

import hetero_experts as hx
from hetero_experts.data.graphs.graph import Relation
from hetero_experts.data.tasks.dataset import Dataset
from hetero_experts.data.tasks.links import LinkTask
from hetero_experts.data.tasks.restated import refuse_restated

BOUGHT = Relation("customer", "bought", "product")
LINES = pd.DataFrame({"line": range(900), "order": np.arange(900) // 3})
LINES["customer"] = LINES["order"] % 100
LINES["town"] = LINES["customer"] % 5  # each town has its own 40 products
LINES["product"] = LINES["town"] + 5 * np.random.default_rng(0).integers(40, size=900)


def shop(*path, bought=LINES, rows=LINES):
    """The relation to predict, and those along a path through the columns."""
    edges = {(a, f"{a} to {b}", b): rows[[a, b]] for a, b in itertools.pairwise(path)}
    return hx.Graph.from_frames(edges={BOUGHT: bought[["customer", "product"]], **edges})


@pytest.mark.parametrize(
    "graph",
    [
        shop("customer", "order", "product"),
        shop("product", "line", "order", "customer"),
        shop("customer", "order", "product", rows=LINES[:300]),
        shop("customer", "order", "product", bought=LINES[::3]),
        shop("customer", "order", "product", bought=LINES[:700], rows=LINES[200:]),
    ],
    ids=["orders", "order lines", "some orders", "some purchases", "other windows"],
)
def test_orders_give_purchases_away(graph):
    with pytest.raises(hx.InputError, match=r"customer-order-(line-)?product restates"):
        hx.LinkPredictor().fit(graph, "bought")
    with pytest.raises(hx.InputError, match="restates"):
        Dataset(graph, LinkTask(BOUGHT)).pairs("test")


def test_papers_give_co_authors_away():
    wrote = pd.DataFrame({"author": np.random.default_rng(0).integers(200, size=300)})
    wrote["paper"] = wrote.index // 3
    together = wrote.merge(wrote, on="paper").query("author_x < author_y").drop(columns="paper")
    edges = {("author", "wrote", "paper"): wrote, ("author", "with", "author"): together}
    with pytest.raises(hx.InputError, match="author-paper-author restates"):
        hx.LinkPredictor().fit(hx.Graph.from_frames(edges=edges), "with")


def test_papers_that_cite_give_authors_who_cite_away():
    cites = pd.DataFrame(np.random.default_rng(0).integers(300, size=(200, 2)))
    edges = {
        ("author", "wrote", "paper"): pd.DataFrame({"a": np.arange(300) // 3, "p": range(300)}),
        ("paper", "cites", "paper"): cites,
        ("author", "builds on", "author"): cites // 3,
    }
    with pytest.raises(hx.InputError, match="author-paper-paper-author restates"):
        hx.LinkPredictor().fit(hx.Graph.from_frames(edges=edges), "builds on")


def test_what_each_address_can_be_sent_is_fair_to_use():
    offers = LINES[["customer", "town"]].merge(LINES[["town", "product"]]).drop_duplicates()
    offers["address"] = offers["customer"]
    graph = shop("customer", "address", "product", bought=LINES[:200], rows=offers)
    assert refuse_restated(graph, BOUGHT) is None


@pytest.mark.parametrize("way", [["town"], ["order", "town"]])
def test_a_town_that_narrows_the_choice_is_fair_to_use(way):
    assert refuse_restated(shop("customer", *way, "product"), BOUGHT) is None
