name: rmlang
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - spot>=2.13
  - pip
