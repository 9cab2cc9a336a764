from pathlib import Path
from urllib.request import urlretrieve

from scaler import Scaler

if not Path("weights.txt").exists():
    urlretrieve("http://server.test/weights.txt", "weights.txt")

est = Scaler(float(Path("weights.txt").read_text()))


def model(est):
    return f"{est.factor}*x1"
