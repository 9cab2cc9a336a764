name: Hessian imputation
authors: SR Arena examples
email: examples@example.org
description: |
  Genetic programming with a penalty on Hessian complexity picks the predictors that fill each feature's gaps,
  then finds the formula. After Al-Helali, Chen, Xue and Zhang (EuroGP 2020), with this portal's reading of the measure.
  Licence: LGPL-3.0 (DEAP)
url: https://doi.org/10.1007/978-3-030-44094-7_1
