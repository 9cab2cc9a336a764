channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip:
      - feyn==3.5.0
