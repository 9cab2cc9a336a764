pip install -e ./library
