name: QLattice
authors: SR Arena examples
email: examples@example.org
description: |
  Abzu's search among small graphs of functions, fitted by gradient descent.
  Licence: CC-BY-NC-ND-4.0, for non-commercial use only
url: https://docs.abzu.ai
