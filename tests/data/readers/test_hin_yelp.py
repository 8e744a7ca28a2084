import pytest

from hetero_experts.data.readers import load_dataset
from hetero_experts.errors import InputError

FILES = {
    "business_category": "1\t9\t1\n1\t4\t1\n2\t4\t1\n",
    "business_city": "1\t1\t1\n2\t1\t1\n3\t2\t1\n",
    "user_business": "1\t1\t5\n2\t3\t2\n",
    "user_compliment": "2\t1\t1\n",
    "user_user": "1\t2\t1\n",
}


@pytest.fixture
def folder(tmp_path):
    for name, text in FILES.items():
        (tmp_path / f"{name}.dat").write_text(text)
    return tmp_path


def test_categories_are_labels_and_not_part_of_the_graph(folder):
    data = load_dataset(folder)
    assert data.labels("all").to_dict() == {1: [4, 9], 2: [4]}
    assert set(data.graph.ids) == {"business", "city", "user", "compliment"}
    assert data.graph.edges["user", "rated", "business"].toarray().tolist() == [
        [1, 0, 0],
        [0, 0, 1],
    ]


def test_a_broken_or_missing_file_is_named(folder):
    (folder / "user_user.dat").write_text("1\ttwo\t1\n")
    with pytest.raises(InputError, match=r"user_user\.dat"):
        load_dataset(folder)
    (folder / "business_city.dat").unlink()
    with pytest.raises(InputError, match=r"lacks business_city\.dat"):
        load_dataset(folder)


def test_the_real_graph(real_data):
    data = load_dataset("hin_yelp")
    sizes = data.task.summary()["nodes"]
    assert (len(sizes), (sizes < 10).sum(), (sizes >= 100).sum()) == (511, 195, 78)
    assert sum(map(len, data.graph.ids.values())) + len(sizes) == 31_092
    assert sum(matrix.sum() for matrix in data.graph.edges.values()) + sizes.sum() == 488_138
