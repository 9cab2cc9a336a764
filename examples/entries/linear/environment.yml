# Every entry gets python, pip, numpy, pandas, scikit-learn, sympy and pyyaml. Add what else you need.
# Your pins win. A requirements.txt for pip and an install.sh for anything else may stand beside this file.
channels:
  - conda-forge
dependencies:
#  - python=3.12
#  - pip:
#      - gplearn==0.4.3
