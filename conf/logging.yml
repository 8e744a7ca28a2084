# The project prints its own progress, scores and errors. Set a level to INFO for Kedro's full log.
version: 1
disable_existing_loggers: false

handlers:
  console:
    class: logging.StreamHandler
    stream: ext://sys.stderr

loggers:
  kedro: {level: WARNING}
  kedro.pipeline.node: {level: CRITICAL}
  kedro.runner: {level: ERROR}
  kedro_viz: {level: ERROR}

root:
  handlers: [console]
