name: Sparse polynomial
authors: SR Arena examples
email: examples@example.org
description: |
  A few products of up to three features, chosen one at a time while the extended BIC improves.
  Licence: BSD-3-Clause (NumPy and scikit-learn)
