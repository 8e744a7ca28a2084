"""What the entries of a graph.yml make of clean tables."""

import pandas as pd
import pytest

from hetero_experts.data.readers import load_dataset, locate
from hetero_experts.errors import InputError
from tests.data.readers.support import weights

PAPERS = """doi,year,language,topics,field
007,2019,en,graphs| sql|,ML
7,2020,fr,graphs,DB
NA,2021,en,,
"""
SPEC = """
nodes:
  paper: {file: papers.csv, id: doi, features: [year, language]}
edges:
  - file: authorship.csv
    name: written_by
    source: {type: paper, column: doi}
    target: {type: author, column: author}
  - file: papers.csv
    name: about
    source: {type: paper, column: doi}
    target: {type: topic, column: topics, split: "|"}
task:
  classify: {type: paper, label: field}
"""
CLASSIFY = "classify: {type: paper, label: field}"
AUTHORSHIP = "doi,author\n007,ada\n007,ada\nNA,bob\n8,bob\n7,\n"


@pytest.fixture
def graph_file(write):
    """Write the example, with some replacements in its graph.yml and some other files."""

    def graph_file(edits=None, files=None):
        spec = SPEC
        for old, new in (edits or {}).items():
            assert old in spec
            spec = spec.replace(old, new, 1)
        tables = {"papers.csv": PAPERS, "authorship.csv": AUTHORSHIP}
        return write({"graph.yml": spec} | tables | (files or {}))

    return graph_file


def test_reads_the_example_under_ids_that_stay_text(graph_file):
    data = load_dataset(graph_file())
    assert data.graph.ids["paper"].tolist() == ["007", "7", "NA"]
    assert data.graph.attributes["paper"].to_dict("list") == {
        "year": [2019, 2020, 2021],
        "language": ["en", "fr", "en"],
    }
    assert weights(data.graph, "written_by") == {("007", "ada"): 2, ("NA", "bob"): 1}
    assert set(weights(data.graph, "about")) == {("007", "graphs"), ("007", "sql"), ("7", "graphs")}
    assert data.task.labels.to_dict() == {"007": "ML", "7": "DB"}


def test_counts_what_it_changes_and_says_each_once(graph_file, caplog):
    location = locate(graph_file())
    location.task_kind()
    notes = location.read().graph.notes
    assert list(notes) == caplog.messages
    for expected in (
        "papers.csv, column 'doi': kept NA as text in 1 cells",
        "written_by author: dropped 1 of 5 edges with a missing id",
        "dropped 1 of 4 edges, which name 1 unlisted paper ids (8)",
        "merged 3 edges into 2 weighted ones",
        "about topic: dropped 1 of 4 edges with a missing id",
    ):
        assert sum(expected in note for note in notes) == 1


def test_adds_unlisted_ids_and_passes_metapaths_on(graph_file):
    extra = "unlisted: add\nmetapaths: [paper-author-paper, [paper, about, topic]]\ntask:"
    graph = load_dataset(graph_file({"task:": extra})).graph
    assert weights(graph, "written_by")["8", "bob"] == 1
    assert graph.metapaths == ("paper-author-paper", ("paper", "about", "topic"))


def test_points_out_ids_and_classes_that_look_alike(graph_file):
    files = {"papers.csv": PAPERS + "9,,EN,,ml\n", "authorship.csv": AUTHORSHIP + "7.0,bob\n"}
    notes = " ".join(load_dataset(graph_file(files=files)).graph.notes)
    assert all(pair in notes for pair in ("'7', '7.0'", "'ML', 'ml'", "'en', 'EN'"))


def test_globs_and_entries_with_one_name_merge(graph_file):
    edits = {"authorship.csv": "by/*.csv", "about": "written_by", "type: topic": "type: author"}
    files = {"by/2.csv": "author;doi\ngraphs;7\n", "by/1.csv": "doi,author\n7,graphs\n"}
    location = locate(graph_file(edits, files))
    assert weights(location.read().graph, "written_by")["7", "graphs"] == 3
    assert [file.name for file in location.files()] == ["graph.yml", "papers.csv", "1.csv", "2.csv"]


@pytest.mark.parametrize(
    ("number", "dtype"), [(2**53 + 1, "Int64"), (5, "float64"), (5, "category")]
)
def test_parquet_numbers_join_text_ids(graph_file, number, dtype):
    pairs = pd.DataFrame({"doi": pd.array([number, None], dtype), "author": ["ada", "bob"]})
    files = {"a.parquet": pairs.to_parquet(), "papers.csv": PAPERS + f"{number},,,,\n"}
    graph = load_dataset(graph_file({"authorship.csv": "a.parquet"}, files)).graph
    assert weights(graph, "written_by") == {(str(number), "ada"): 1}


def test_parquet_keeps_its_index_lists_vectors_and_dates(graph_file):
    columns = {
        "year": pd.to_datetime(["1970-01-03", None]),
        "language": [["fr", "en"], None],
        "vector": [[0.5, 2.0], None],
        "field": [[2, 1], []],
    }
    papers = pd.DataFrame(columns, pd.Index([7, 8], name="doi")).to_parquet()
    edits = {"papers.csv": "papers.parquet", "language]": "language, vector]"}
    location = locate(graph_file(edits, {"papers.parquet": papers}))
    data = location.read()
    assert data.graph.attributes["paper"].iloc[0].tolist() == [2, ["en", "fr"], 0.5, 2]
    assert data.task.labels.to_dict() == {"7": ["1", "2"]}
    assert location.task_kind() == "multi-label"


def test_composite_keys_never_collide_and_need_every_part(graph_file):
    pairs = "doi,a,b\n7,x|y,z\n7,x,y|z\n7,x,y\n7,x,\n"
    path = graph_file({"column: author": "column: [a, b]"}, {"authorship.csv": pairs})
    assert set(load_dataset(path).graph.ids["author"]) == {r"x\|y|z", r"x|y\|z", "x|y"}


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("{country: NO}", "ac"),
        ("{country: [SE, 007]}", "bd"),
        ("{stars: 5}", "b"),
        ("{stars: {min: 4.5}}", "bc"),
        ("{stars: {max: 5}, country: NO}", "a"),
        ("{seen: {min: 2020-01-02, max: 2020-01-03}}", "bc"),
    ],
)
def test_filters_rows(graph_file, where, kept):
    pairs = """doi,author,country,stars,seen
7,a,NO,4,2020-01-01 23:59
7,b,SE,5.0,2020-01-02 00:00
7,c,NO,10,2020-01-03 23:59
7,d,007,,2020-01-04 00:00
"""
    edit = {"name: written_by": f"name: written_by\n    where: {where}"}
    graph = load_dataset(graph_file(edit, {"authorship.csv": pairs})).graph
    assert "".join(graph.ids["author"]) == kept


def test_merges_label_spellings_before_dropping_small_classes(graph_file):
    edit = {"label: field": "label: field, merge: {ML: [Learning, AI]}, min_class_size: 2"}
    data = load_dataset(graph_file(edit, {"papers.csv": PAPERS + "9,,,,Learning\n"}))
    assert data.task.labels.to_dict() == {"007": "ML", "9": "ML"}
    assert len(data.graph.ids["paper"]) == 4
    notes = " ".join(data.graph.notes)
    assert all(part in notes for part in ("merged 1 labels", "dropped 1 labels", "names AI"))


@pytest.mark.parametrize(
    ("edits", "papers", "kind"),
    [
        ({}, PAPERS, "single-label"),
        ({"label: field": "label: field, split: ;"}, PAPERS, "multi-label"),
        ({}, PAPERS.replace("ML", "").replace("DB", ""), "unlabelled"),
        (
            {"classify: {type: paper, label: field}": "pretrain: {type: topic}"},
            PAPERS,
            "unlabelled",
        ),
    ],
)
def test_the_task_kind_agrees_with_the_task(graph_file, edits, papers, kind):
    location = locate(graph_file(edits, {"papers.csv": papers}))
    assert location.task_kind() == location.read().task.kind == kind


def test_splits_labels_and_attributes(graph_file):
    edits = {"label: field": "label: field, split: ;", "language]": "{column: topics, split: '|'}]"}
    data = load_dataset(graph_file(edits, {"papers.csv": PAPERS.replace("ML", "ML; DB;ML")}))
    assert data.task.labels.to_dict() == {"007": ["DB", "ML"], "7": ["DB"]}
    assert data.graph.attributes["paper"]["topics"].tolist() == [["graphs", "sql"], ["graphs"], []]


def test_identical_rows_merge_and_rows_without_an_id_go(graph_file):
    data = load_dataset(graph_file(files={"papers.csv": PAPERS + "7,2020.0,fr,,DB\n,1,,,DB\n"}))
    assert data.graph.ids["paper"].tolist() == ["007", "7", "NA"]
    assert data.task.labels.tolist() == ["ML", "DB"]
    assert "papers.csv: merged 1 rows that repeat another." in data.graph.notes
    assert "papers.csv: dropped 1 of 5 rows with no id." in data.graph.notes


@pytest.mark.parametrize(("row", "column"), [("7,,fr,,DB", "year"), ("7,2020,fr,,ML", "field")])
def test_conflicting_rows_are_refused(graph_file, row, column):
    with pytest.raises(InputError, match=f"id '7' differ in '{column}'"):
        load_dataset(graph_file(files={"papers.csv": PAPERS + row}))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("features", "feature", "Did you mean 'nodes.paper.features'"),
        ("split", "spilt", "Did you mean 'edges.1.target.split'"),
        ("    name: about\n", "", "'edges.1.name' is missing"),
        ("task:", "edges: []\ntask:", "line 13: 'edges' is repeated"),
        ("  paper:", "\tpaper:", "invalid YAML at line 3"),
        (SPEC, "- nodes", "expected the keys nodes, edges"),
        (CLASSIFY, "link: {relation: abuot}", "Unknown relation 'abuot'. Did you mean 'about'"),
        (CLASSIFY, "link: {relation: about, target: author}", "fits 0.*: paper about topic"),
        (SPEC, "task: {link: {relation: about}}", "needs its relation under `edges`"),
        ("  classify", "  link: {relation: about}\n  classify", "exactly one"),
        ("  classify", "  pretrain: {type: paper}\n  classify", "exactly one"),
        ("type: paper, label", "type: papers, label", "Did you mean 'paper'"),
        ("type: paper, label", "type: author, label", "needs a table under `nodes`"),
        ("[year,", "[Field,", "'field' is also a feature of 'paper'"),
        ("column: topics", "column: field", "'field' is also an end of 'about'"),
        ("column: topics", "column: [topics, year]", "`split` needs a single column"),
        ("label: field", "label: field, merge: {a: b, b: c}", "'b' in two classes"),
        ("label: field", "label: field, min_class_size: 2", "No class of 'field' has 2"),
        ("authorship.csv", "authors*.tsv", r"no file .*authors\*\.tsv"),
        ("id: doi", "id: doi, package: absent", "no installed top-level package 'absent'"),
        ("id: doi", "id: doi, encoding: ansi-ish", "not an encoding"),
        ("id: doi", "id: doi, where: {language: de}", "keeps no row.*en, fr"),
        ("id: doi", "id: doi, where: {year: {min: soon}}", "must be numbers, or dates"),
        ("id: doi", "id: year", "no edge names a listed 'paper'"),
    ],
)
def test_refuses_a_faulty_graph_file(graph_file, old, new, message):
    with pytest.raises(InputError, match=message):
        load_dataset(graph_file({old: new}))


def test_openflights(real_data, write):
    def table(name, columns):
        file = str(real_data / "openflights" / name)
        return {"file": file, "columns": columns.split(), "missing": r"\N"}

    airports = table("airports.dat", "id name city country iata icao lat lon alt utc dst tz a b")
    routes = table("routes.dat", "airline airline_id from from_id to to_id shared stops equipment")
    ends = {"source": "from_id", "target": "to_id"}
    ends = {end: {"type": "airport", "column": column} for end, column in ends.items()}
    spec = {
        "nodes": {"airport": airports | {"id": "id", "features": ["alt", "utc", "dst"]}},
        "edges": [routes | ends | {"name": "route"}],
        "task": {"classify": {"type": "airport", "label": "country"}},
    }
    data = load_dataset(write({"graph.yml": spec}))
    assert (len(data.task.labels), data.task.labels.nunique()) == (7698, 237)
    assert data.graph.edges["airport", "route", "airport"].sum() == 66_771
    assert data.graph.attributes["airport"].dtypes.tolist() == ["float64", "float64", "str"]


def test_a_link_task_names_its_relation_and_has_no_test_pairs(graph_file):
    whole = load_dataset(graph_file()).whole
    location = locate(graph_file({CLASSIFY: "link: {relation: about}"}))
    data = location.read()
    assert location.task_kind() == "link"
    assert (data.task.relation, data.task.test) == (("paper", "about", "topic"), None)
    assert data.whole.fingerprint == whole.fingerprint


def test_end_types_tell_relations_of_one_name_apart(graph_file):
    namesakes = {"written_by": "about"}
    with pytest.raises(InputError, match=r"graph\.yml.*paper about author, paper about topic"):
        locate(graph_file(namesakes | {CLASSIFY: "link: {relation: about}"})).task_kind()
    path = graph_file(namesakes | {CLASSIFY: "link: {relation: about, target: topic}"})
    assert load_dataset(path).task.relation == ("paper", "about", "topic")


def test_the_edges_to_predict_may_not_also_be_a_feature(graph_file):
    feature = {"[year,": "[Topics,"}
    with pytest.raises(InputError, match="'topics' is an end of 'about' and also a feature"):
        load_dataset(graph_file(feature | {CLASSIFY: "link: {relation: about}"}))
    other = load_dataset(graph_file(feature | {CLASSIFY: "link: {relation: written_by}"}))
    assert other.task.relation.name == "written_by"


def test_the_graph_alone_needs_no_labels(graph_file):
    whole = load_dataset(graph_file()).whole
    files = {"papers.csv": "".join(f"{row.rpartition(',')[0]}\n" for row in PAPERS.splitlines())}
    location = locate(graph_file({"label: field": "label: field, min_class_size: 9"}, files))
    assert location.read_graph().fingerprint == whole.fingerprint


@pytest.mark.parametrize(
    ("rows", "note"), [("", "authorship.csv has no rows."), ("7,bob\n", "keeps 0 of 1 rows")]
)
def test_the_graph_alone_may_have_an_empty_relation(graph_file, rows, note):
    edit = {"name: written_by": "name: written_by\n    where: {author: ada}"}
    location = locate(graph_file(edit, {"authorship.csv": "doi,author\n" + rows}))
    graph = location.read_graph()
    assert graph.edges["paper", "written_by", "author"].shape == (3, 0)
    assert note in " ".join(graph.notes)
    with pytest.raises(InputError, match="no row"):
        location.read()
