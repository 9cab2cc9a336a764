name: Bingo
authors: SR Arena examples
email: examples@example.org
description: |
  NASA's genetic programming on acyclic graphs, with fitted constants.
  Licence: Apache-2.0
url: https://github.com/nasa/bingo
