channels:
  - conda-forge
dependencies:
  - python=3.12
  - scikit-learn=1.6.1
  - pip:
      - HROCH==1.4.12
