dependencies:
  - numpy=0.0.1
