channels:
  - conda-forge
dependencies:
  - python=3.12
  - scikit-learn=1.6.1
  - pip:
      - geneticengine==0.8.10.post1
