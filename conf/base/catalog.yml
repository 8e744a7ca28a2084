# Every artifact is versioned and saved atomically, beside a record of what it was made from.
# `track` sends an entry to MLflow: as per-epoch `curves`, as final `scores`, as a `file`,
# or as a `model` that can be served.

_dataset: ${runtime_params:dataset,${globals:dataset}}
_source_dataset: ${runtime_params:source,${globals:source}}
_target: target/${folder:${_dataset}}
_source: source/${folder:${_source_dataset}}
_transfer: ${_target}/from_${folder:${_source_dataset}}
_trained: target/${folder:${runtime_params:trained_on,${_dataset}}}
_study_file: ${runtime_params:study,${globals:study}}
_study: studies/${study_folder:${_study_file}}

_raw: hetero_experts.orchestration.inputs.RawFiles
_artifact: hetero_experts.orchestration.datasets.Artifact
_model: hetero_experts.orchestration.datasets.Model
_table: hetero_experts.orchestration.datasets.Table
_text: hetero_experts.orchestration.datasets.Text

# Ingestion

source.files:
  type: ${_raw}
  name_or_path: ${_source_dataset}
  metadata: {kedro-viz: {layer: raw}}

target.files:
  type: ${_raw}
  name_or_path: ${_dataset}
  metadata: {kedro-viz: {layer: raw}}

source.graph:
  type: ${_artifact}
  filepath: data/02_intermediate/${_source}/graph.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: ingested}}

source.task:
  type: ${_artifact}
  filepath: data/02_intermediate/${_source}/task.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: ingested}}

target.graph:
  type: ${_artifact}
  filepath: data/02_intermediate/${_target}/graph.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: ingested}}

target.task:
  type: ${_artifact}
  filepath: data/02_intermediate/${_target}/task.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: ingested}}

target.split:
  type: ${_artifact}
  filepath: data/02_intermediate/${_target}/split.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: ingested}}

target.overview:
  type: ${_artifact}
  filepath: data/02_intermediate/${_target}/overview.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: ingested}}

hope.graph:
  type: ${_artifact}
  filepath: data/02_intermediate/${_target}/training_graph.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: ingested}}

hope.training_labels:
  type: ${_artifact}
  filepath: data/02_intermediate/${_target}/training_labels.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: ingested}}

hope.validation_labels:
  type: ${_artifact}
  filepath: data/02_intermediate/${_target}/validation_labels.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: ingested}}

# Meta-paths

source.view_plan:
  type: ${_artifact}
  filepath: data/03_primary/${_source}/view_plan.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: structure}}

source.views:
  type: ${_artifact}
  filepath: data/03_primary/${_source}/views.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: structure}}

target.view_plan:
  type: ${_artifact}
  filepath: data/03_primary/${_target}/view_plan.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: structure}}

target.views:
  type: ${_artifact}
  filepath: data/03_primary/${_target}/views.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: structure}}

hope.channel_plan:
  type: ${_artifact}
  filepath: data/03_primary/${_target}/channel_plan.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: structure}}

hope.operators:
  type: ${_artifact}
  filepath: data/03_primary/${_target}/operators.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: structure}}

# Embeddings

source.alignment:
  type: ${_artifact}
  filepath: data/04_feature/${_source}/alignment.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: features}}

source.features:
  type: ${_artifact}
  filepath: data/04_feature/${_source}/features.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: features}}

target.alignment:
  type: ${_artifact}
  filepath: data/04_feature/${_target}/alignment.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: features}}

target.features:
  type: ${_artifact}
  filepath: data/04_feature/${_target}/features.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: features}}

source.diffusion:
  type: ${_artifact}
  filepath: data/04_feature/${_source}/diffusion.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: features}}

target.diffusion:
  type: ${_artifact}
  filepath: data/04_feature/${_target}/diffusion.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: features}}

hope.footprint:
  type: ${_artifact}
  filepath: data/04_feature/${_target}/footprint.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: features}}

hope.encoders:
  type: ${_artifact}
  filepath: data/04_feature/${_target}/encoders.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: features}}

hope.embeddings:
  type: ${_artifact}
  filepath: data/04_feature/${_target}/embeddings.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: features}}

hope.measures:
  type: ${_artifact}
  filepath: data/04_feature/${_target}/measures.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: features}}

source.banks:
  type: ${_artifact}
  filepath: data/05_model_input/${_source}/banks.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: model input}}

target.banks:
  type: ${_artifact}
  filepath: data/05_model_input/${_target}/banks.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: model input}}

hope.feature_channels:
  type: ${_artifact}
  filepath: data/05_model_input/${_target}/feature_channels.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: model input}}

hope.label_channels:
  type: ${_artifact}
  filepath: data/05_model_input/${_target}/label_channels.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: model input}}

# Pre-training and training

# The state of training that is under way, or was interrupted.
checkpoints:
  type: hetero_experts.orchestration.inputs.Folder
  path: data/06_models/checkpoints

choe.shots:
  type: ${_artifact}
  filepath: data/05_model_input/${_target}/shots.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: model input}}

choe.pool:
  type: ${_artifact}
  filepath: data/06_models/${_source}/pool.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: models}, track: curves}

hope.classifier:
  type: ${_artifact}
  filepath: data/06_models/${_target}/classifier.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: models}, track: curves}

choe.router:
  type: ${_artifact}
  filepath: data/06_models/${_transfer}/router.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: models}}

choe.routed_views:
  type: ${_artifact}
  filepath: data/06_models/${_transfer}/routed_views.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: models}}

choe.prompts:
  type: ${_artifact}
  filepath: data/06_models/${_transfer}/prompts.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: models}, track: curves}

hope.model:
  type: ${_model}
  filepath: data/06_models/${_trained}/hope/model.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: models}, track: model}

choe.model:
  type: ${_model}
  filepath: data/06_models/${_trained}/from_${folder:${_source_dataset}}/choe/model.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: models}, track: model}

baseline.pretrained:
  type: ${_artifact}
  filepath: data/06_models/${_source}/baseline_pretrained.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: models}, track: curves}

baseline.adapted:
  type: ${_artifact}
  filepath: data/06_models/${_transfer}/baseline_adapted.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: models}, track: curves}

# Evaluation

hope.probabilities:
  type: ${_artifact}
  filepath: data/07_model_output/${_target}/probabilities.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: model output}}

hope.predictions:
  type: ${_table}
  filepath: data/07_model_output/${_target}/hope_predictions.csv
  versioned: true
  metadata: {kedro-viz: {layer: model output}, track: file}

choe.predictions:
  type: ${_table}
  filepath: data/07_model_output/${_transfer}/choe_predictions.csv
  versioned: true
  metadata: {kedro-viz: {layer: model output}, track: file}

baseline.predictions:
  type: ${_table}
  filepath: data/07_model_output/${_transfer}/baseline_predictions.csv
  versioned: true
  metadata: {kedro-viz: {layer: model output}, track: file}

hope.scores:
  type: ${_artifact}
  filepath: data/07_model_output/${_target}/hope_scores.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: model output}, track: scores}

choe.scores:
  type: ${_artifact}
  filepath: data/07_model_output/${_transfer}/choe_scores.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: model output}, track: scores}

baseline.scores:
  type: ${_artifact}
  filepath: data/07_model_output/${_transfer}/baseline_scores.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: model output}, track: scores}

hope.findings:
  type: ${_artifact}
  filepath: data/08_reporting/${_target}/hope_findings.safetensors
  versioned: true
  optional: true
  metadata: {kedro-viz: {layer: reporting}}

choe.findings:
  type: ${_artifact}
  filepath: data/08_reporting/${_transfer}/choe_findings.safetensors
  versioned: true
  optional: true
  metadata: {kedro-viz: {layer: reporting}}

baseline.findings:
  type: ${_artifact}
  filepath: data/08_reporting/${_transfer}/baseline_findings.safetensors
  versioned: true
  optional: true
  metadata: {kedro-viz: {layer: reporting}}

report:
  type: ${_text}
  filepath: data/08_reporting/${_target}/report.html
  versioned: true
  metadata: {kedro-viz: {layer: reporting}, track: file}

# Prediction

prediction.hope:
  type: ${_table}
  filepath: data/07_model_output/${_target}/prediction/hope_predictions.csv
  versioned: true
  metadata: {kedro-viz: {layer: model output}, track: file}

prediction.choe:
  type: ${_table}
  filepath: data/07_model_output/${_transfer}/prediction/choe_predictions.csv
  versioned: true
  metadata: {kedro-viz: {layer: model output}, track: file}

# Studies

study.file:
  type: hetero_experts.orchestration.inputs.StudyFile
  name_or_path: ${_study_file}
  path: conf
  metadata: {kedro-viz: {layer: raw}}

# Every finished job of every study. Dask workers must see it under the same path.
study.cache:
  type: hetero_experts.orchestration.inputs.Folder
  path: data/09_study_cache

# Where mlflow.db lies.
study.project:
  type: hetero_experts.orchestration.inputs.Folder
  path: .

study.plan:
  type: ${_artifact}
  filepath: data/02_intermediate/${_study}/plan.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: ingested}}

study.outcome:
  type: ${_artifact}
  filepath: data/07_model_output/${_study}/outcome.safetensors
  versioned: true
  metadata: {kedro-viz: {layer: model output}}

study.results:
  type: ${_table}
  filepath: data/08_reporting/${_study}/results.csv
  versioned: true
  metadata: {kedro-viz: {layer: reporting}, track: file}

study.markdown:
  type: ${_text}
  filepath: data/08_reporting/${_study}/tables.md
  versioned: true
  metadata: {kedro-viz: {layer: reporting}, track: file}

study.latex:
  type: ${_text}
  filepath: data/08_reporting/${_study}/tables.tex
  versioned: true
  metadata: {kedro-viz: {layer: reporting}, track: file}

study.best_settings:
  type: ${_text}
  filepath: data/08_reporting/${_study}/best.yml
  versioned: true
  metadata: {kedro-viz: {layer: reporting}, track: file}

study.report:
  type: ${_text}
  filepath: data/08_reporting/${_study}/report.html
  versioned: true
  metadata: {kedro-viz: {layer: reporting}, track: file}
