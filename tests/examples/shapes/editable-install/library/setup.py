from Cython.Build import cythonize
from setuptools import setup

setup(name="quickdot", version="1.0", packages=["quickdot"], ext_modules=cythonize("quickdot/inner.pyx"))
