#!/bin/bash
cd src
make
cp slope $CONDA_PREFIX/bin
