#!/bin/bash
set -euo pipefail
# Its setup.py imports pybind11 without declaring it. The system's C++ compiler does the rest.
pip install --no-build-isolation rils-rols==1.6.7
