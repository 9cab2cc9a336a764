name: HROCH
authors: SR Arena examples
email: examples@example.org
description: |
  Parallel hill climbing on short programs, written in C++.
  Licence: MIT
url: https://github.com/janoPig/HROCH
