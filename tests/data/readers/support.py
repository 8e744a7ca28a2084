import gzip
import io
import zipfile


def weights(graph, name):
    """The edges of the relation with this name, as ``{(source id, target id): weight}``."""
    (relation,) = [relation for relation in graph.edges if relation.name == name]
    matrix = graph.edges[relation].tocoo()
    ends = graph.ids[relation.source][matrix.row], graph.ids[relation.target][matrix.col]
    return dict(zip(zip(*ends, strict=True), matrix.data.tolist(), strict=True))


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text)
    return content.getvalue()


# Drugs 0, 2 and 4 and genes 1 and 3, in HNE's layout.
HNE = {
    "node.dat": '0\tNA\t1\t1,0\n1\t"g\t0\t2,0\n2\tb\t1\t0,3\n3\th\t0\t0,4\n4\tc\t1\t5,5\n',
    "link.dat": "3\t2\t0\t7\n0\t2\t1\t2\n1\t0\t0\t1\n2\t0\t1\t2\n4\t4\t1\t3\n",
    "link.dat.test": "4\t0\t1\n4\t2\t0\n",
    "label.dat": "4\tc\t1\t0\n0\tNA\t1\t1\n",
    "label.dat.test": "2\tb\t1\t1\n",
    "info.dat": """node.dat

TYPE\tMEANING
0\t\tGENE
1\t\tDRUG

Attribute Dimension: 2

-----------

link.dat

LINK\tSTART\tEND\tMEANING
0\t\t0\t\t1\tGENE-binds-DRUG
1\t\t1\t\t1\tDRUG-and-DRUG

Targeting: Link Type (1,1,1)

-----------

label.dat

TYPE\tCLASS\tMEANING
1\t\t0\t\told
1\t\t1\t\tnew

Targeting: Label Type 1""",
}

# Users 0 and 1, artists 2 to 4 and tag 5, in the layout of HGB's LastFM.
HGB_LINKS = {
    "node.dat": "0\t0\t0\n1\t1\t0\n2\t2\t1\n3\t3\t1\n4\t4\t1\n5\t5\t2\n",
    "link.dat": "0\t2\t0\t1.0\n1\t3\t0\t1.0\n0\t1\t1\t1.0\n1\t0\t1\t1.0\n4\t5\t2\t1.0\n",
    "link.dat.test": "1\t4\t0\t1.0\n0\t3\t0\t1.0\n",
}


def mag(changes=None):
    """Four papers and three authors as OGB unpacks them. A change to ``None`` removes a file."""
    tables = {
        "raw/num-node-dict": "author,paper\n3,4\n",
        "raw/relations/paper___cites___paper/edge": "3,0\n1,0\n",
        "raw/relations/author___writes___paper/edge": "0,3\n1,2\n",
        "raw/node-feat/paper/node-feat": "0.5,-1\n0,2\n3,0\n4,1e-1\n",
        "raw/node-feat/paper/node_year": "2015\n2019\n2018\n2017\n",
        "raw/node-label/paper/node-label": "7\n0\n7\n348\n",
        "split/time/paper/train": "0\n3\n",
        "split/time/paper/valid": "2\n",
        "split/time/paper/test": "1\n",
    } | (changes or {})
    return {
        f"{name}.csv.gz": gzip.compress(text.encode())
        for name, text in tables.items()
        if text is not None
    }


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}
