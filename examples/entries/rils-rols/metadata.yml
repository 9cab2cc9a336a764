name: RILS-ROLS
authors: SR Arena examples
email: examples@example.org
description: |
  Iterated local search with least squares, by Aleksandar Kartelj, Marko Đukanović and Ján Pigoš.
  Licence: MIT
url: https://github.com/kartelj/rils-rols
