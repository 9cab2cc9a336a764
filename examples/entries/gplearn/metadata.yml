name: gplearn
authors: SR Arena examples
email: examples@example.org
description: |
  Tree-based genetic programming by Trevor Stephens, here with linear scaling and the analytic quotient.
  Licence: BSD-3-Clause
url: https://github.com/trevorstephens/gplearn
