channels:
  - conda-forge
dependencies:
  - python=3.10
  - glmnet=2.2.1
  - numpy=1.23.5
  - scikit-learn=1.1.3
  - pandas=1.5
  - setuptools<81
  - cython
  - pip:
      - pstree==0.1.2
      - deap==1.4.4
      - gplearn==0.4.2
      - numpy==1.23.5  # or pip would replace it
