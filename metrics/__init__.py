"""One `evaluate` module per metric, installed as `rolecall_metrics`. Load them through `rolecall.metric_path`."""
