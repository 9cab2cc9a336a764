"""What a worker does for each kind of job. A step has the name of its other half in `app.pipeline`."""
