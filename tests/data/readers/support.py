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
