channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip:
      - pyoperon==0.6.2
