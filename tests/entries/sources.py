"""Small regressors for tests."""

import json
import textwrap

import psutil


def fitting(fit="pass", *, formula="X.columns[0]", predict="np.asarray(X)[:, 0]", top=""):
    """The source of a regressor with these parts. It may call `report(name=value)`."""
    return f"""
import json, os, signal, subprocess, sys, time
import numpy as np

def report(**facts):
    print("REPORT", json.dumps(facts))

class Regressor:
    def fit(self, X, y):
{textwrap.indent(textwrap.dedent(fit), " " * 8)}

    def predict(self, X):
        return {predict}

est = Regressor()

def model(est, X):
    return {formula}

{textwrap.dedent(top)}
"""


def reported(log):
    facts = {}
    for line in log.splitlines():
        if line.startswith("REPORT "):
            facts |= json.loads(line.removeprefix("REPORT "))
    return facts


def running(command):
    """The living processes of this machine with exactly this command line."""
    return [process for process in psutil.process_iter(["cmdline"]) if process.info["cmdline"] == command]
