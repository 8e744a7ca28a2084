"""Small generated graphs whose classes are planted in known relations."""

import numpy as np
import pandas as pd

import hetero_experts as hx

FIELDS = np.array(["biology", "maths", "physics"])

GRAPH_YML = """\
nodes:
  paper: {file: papers.csv, id: doi, features: [pages, language]}
edges:
  - {file: authorship.csv, name: written_by, source: {type: paper, column: doi}, target: {type: author, column: author}}
  - {file: topics.csv, name: about, source: {type: paper, column: doi}, target: {type: topic, column: topic}}
task:
  classify: {type: paper, label: %s}
"""  # noqa: E501

PLAYS, KNOWS = ("user", "plays", "song"), ("user", "knows", "user")
LISTENING_YML = """\
edges:
  - {file: plays.csv, name: plays, source: {type: user, column: user}, target: {type: song, column: song}}
  - {file: tags.csv, name: tagged_by, source: {type: song, column: song}, target: {type: user, column: user}}
  - {file: friends.csv, name: knows, source: {type: user, column: a}, target: {type: user, column: b}}
task:
  link: {relation: plays}
"""  # noqa: E501


def library_tables(num_papers=150, seed=0):
    """Papers whose authors nearly always stay in one field. Topics and attributes are noise."""
    rng = np.random.default_rng(seed)
    dois = np.array([f"doi-{number:03}" for number in range(num_papers)])
    fields = rng.permutation(np.arange(num_papers) % 3)
    papers = pd.DataFrame(
        {
            "doi": dois,
            "pages": rng.integers(4, 30, num_papers),
            "language": rng.choice(["de", "en"], num_papers),
            "field": FIELDS[fields],
            "fields": [FIELDS[field] + "|science" * (field != 1) for field in fields.tolist()],
        }
    )
    of_author = np.where(rng.random(3 * num_papers) < 0.97, fields.repeat(3), 0)
    authors = [f"author-{field + 3 * rng.integers(8)}" for field in of_author]
    authorship = pd.DataFrame({"doi": dois.repeat(3), "author": authors})
    topics = pd.DataFrame({"doi": dois, "topic": rng.choice(list("abcdefgh"), num_papers)})
    return papers, authorship, topics


def graph_of(papers, authorship, topics):
    return hx.Graph.from_frames(
        nodes={"paper": papers.set_index("doi")[["pages", "language"]]},
        edges={("paper", "written_by", "author"): authorship, ("paper", "about", "topic"): topics},
    )


def library(num_papers=150, seed=0):
    """The graph and each paper's field."""
    tables = library_tables(num_papers, seed)
    return graph_of(*tables), tables[0].set_index("doi")["field"]


def league(seed=0):
    """Another schema, with no attributes and three meta-paths from player to player."""
    rng = np.random.default_rng(seed)
    players = np.arange(80)
    return hx.Graph.from_frames(
        edges={
            ("player", "plays_for", "team"): pd.DataFrame({"p": players, "t": players % 12}),
            ("team", "in", "division"): pd.DataFrame({"t": range(12), "d": np.arange(12) % 3}),
            ("player", "knows", "player"): pd.DataFrame(rng.integers(80, size=(120, 2))),
        }
    )


def listening_tables(seed=0):
    """Listeners who play, and sometimes tag, the songs of their own one of eight scenes."""
    rng = np.random.default_rng(seed)
    users, songs = np.nonzero(
        (np.arange(96)[:, None] % 8 == np.arange(120) % 8) & (rng.random((96, 120)) < 0.7)
    )
    plays = pd.DataFrame({"user": [f"u{n}" for n in users], "song": [f"s{n}" for n in songs]})
    ends = rng.integers(96, size=200)
    friends = pd.DataFrame({"a": ends, "b": (ends + 8 * rng.integers(1, 12, 200)) % 96})
    return (
        plays,
        plays.sample(frac=0.3, random_state=0)[["song", "user"]],
        friends.map("u{}".format),
    )


def listening_graph(plays, tags, friends):
    return hx.Graph.from_frames(
        edges={PLAYS: plays, ("song", "tagged_by", "user"): tags, KNOWS: friends}
    )


def write_listening(folder):
    """Write those tables as a link task, and return its graph.yml."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in zip(("plays", "tags", "friends"), listening_tables(), strict=True):
        table.to_csv(folder / f"{name}.csv", index=False)
    (folder / "graph.yml").write_text(LISTENING_YML)
    return folder / "graph.yml"


def write_library(folder, num_papers=150, seed=0, multilabel=False):
    """Write the tables and their graph.yml, and return its path."""
    folder.mkdir(parents=True, exist_ok=True)
    papers, authorship, topics = library_tables(num_papers, seed)
    papers.loc[:4, ["field", "fields"]] = None
    for name, table in {"papers": papers, "authorship": authorship, "topics": topics}.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    (folder / "graph.yml").write_text(GRAPH_YML % ('fields, split: "|"' if multilabel else "field"))
    return folder / "graph.yml"
