pip install git+http://server.test/scaler.git
