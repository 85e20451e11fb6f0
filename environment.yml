# pyproject.toml is the source of these; a test holds this file to it.
name: ordembed
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - cvxpy>=1.6
  - ipykernel>=6.29
  - ipywidgets>=8.1
  - ipython>=8.20
  - jinja2>=3.1
  - joblib>=1.4
  - jupyter_client>=8.6
  - jupyterlab>=4.2
  - llvmlite>=0.44
  - markupsafe>=2.1
  - matplotlib-base>=3.9
  - nbclient>=0.10
  - nbformat>=5.10
  - numba>=0.61
  - numpy>=2
  - openpyxl>=3.1
  - pandas>=2.2
  - papermill>=2.6
  - pillow>=10
  - pooch>=1.8
  - pyyaml>=6
  - rdata>=0.11
  - scikit-learn>=1.6
  - scipy>=1.14
  - seaborn-base>=0.13
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - pytest
  - hypothesis
  - pip
  - pip:
      - --editable .
