name: Operon
authors: SR Arena examples
email: examples@example.org
description: |
  Genetic programming in C++ with fitted constants, by Bogdan Burlacu and HEAL.
  Licence: MIT
url: https://github.com/heal-research/pyoperon
