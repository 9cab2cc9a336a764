git clone http://server.test/scaler.git checkout
cd checkout
python setup.py install
