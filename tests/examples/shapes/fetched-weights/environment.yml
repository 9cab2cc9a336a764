name: ignored
dependencies:
  - python=3.7
  - scikit-learn=0.24
  - cython
