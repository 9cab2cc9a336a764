FROM python:3.11-slim-bookworm

# An entry's install.sh sees the worker's /usr, and may count on these.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends build-essential ca-certificates curl git unzip wget \
    && rm -rf /var/lib/apt/lists/*

# Not under /usr, which entries can read.
RUN python -m venv /opt/srarena
ENV PATH=/opt/srarena/bin:$PATH
RUN --mount=type=bind,target=/source,readwrite \
    pip install --no-cache-dir --constraint /source/constraints.txt "/source[cluster]"

# A new volume takes the owner of the folder that it covers.
RUN useradd --uid 10001 --create-home srarena && install -d -o srarena -g srarena /data /cores
USER srarena
WORKDIR /home/srarena
ENV SRARENA_DATA_DIR=/data
VOLUME /data
EXPOSE 8000
CMD ["srarena", "serve", "--host=0.0.0.0", "--port=8000"]
