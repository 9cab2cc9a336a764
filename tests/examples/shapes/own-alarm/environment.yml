name: own-alarm
channels:
  - http://server.test/anaconda/pkgs/main/
  - defaults
  - anaconda
  - conda-forge
dependencies:
  - numpy
