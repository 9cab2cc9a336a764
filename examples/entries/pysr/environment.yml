channels:
  - conda-forge
dependencies:
  - python=3.11
  - pysr=0.16.8
  - julia=1.9.4
  - scikit-learn=1.5.2
  - numpy=1.26.4
