# The conda route. Versions are declared in pyproject.toml, which the last line installs.
name: activations
channels:
  - conda-forge
dependencies:
  - python>=3.11
  - jupyterlab
  - ipywidgets
  - matplotlib-base
  - numpy
  - scipy
  - pip
  - pip:
      - -e .
