# Any Debian or Ubuntu image will do whose python3 is 3.11 or newer, and has venv.
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS installed
COPY . /source
# Not under /usr, which entries can read.
RUN python3 -m venv /opt/srarena \
    && /opt/srarena/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source[cluster]"

FROM ${BASE}
# An entry's install.sh sees the worker's /usr, and may count on these.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends build-essential ca-certificates curl git unzip wget \
    && rm -rf /var/lib/apt/lists/*
COPY --from=installed /opt/srarena /opt/srarena
ENV PATH=/opt/srarena/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin

# A new volume takes the owner of the folder that it covers.
RUN useradd --uid 10001 --create-home srarena && install -d -o srarena -g srarena /data /cores
USER srarena
WORKDIR /home/srarena
ENV SRARENA_DATA_DIR=/data
VOLUME /data
EXPOSE 8000
CMD ["srarena", "serve", "--host=0.0.0.0", "--port=8000"]
