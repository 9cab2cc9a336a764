name: GeneticEngine
authors: SR Arena examples
email: examples@example.org
description: |
  Grammar-guided genetic programming, by Alcides Fonseca and others.
  Licence: MIT
url: https://github.com/alcides/GeneticEngine
