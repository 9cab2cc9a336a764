channels:
  - conda-forge
dependencies:
  - python=3.12
  - mpich  # Bingo cannot be imported without an MPI library
  - pip:
      - bingo-nasa==0.5.7
