"""From tables to predictions through the estimators: ``{train,predict} PRECISION PATH EPOCHS``."""

import sys

import hetero_experts as hx

action, precision, path, epochs = sys.argv[1:]
data = hx.load_dataset(path)
if action == "train":
    model = hx.NodeClassifier(epochs=int(epochs), patience=int(epochs), precision=precision)
    model.fit(data.graph, data.node_type, data.labels("train"), data.labels("validation"))
    model.save("model")
else:
    model = hx.load_model("model")
model.predict(data.graph).to_csv("predictions.csv")
