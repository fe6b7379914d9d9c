# Targets: `slim`, the default, serves an exported model with no torch and no network.
# `full` is the whole product. See docs/deployment.md.
ARG BASE=python:3.11-slim

FROM ${BASE} AS base
ENV PATH=/opt/venv/bin:$PATH PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
RUN useradd --create-home --uid 10001 unifast && python3 -m venv --without-pip /opt/venv

FROM base AS wheel
WORKDIR /build
RUN python3 -m venv /opt/tools && /opt/tools/bin/pip install "pip>=25.1"
COPY pyproject.toml .
# Serving uses neither ONNX Runtime's C library and tools, nor the hub's client, nor NumPy's tests.
RUN /opt/tools/bin/pip --python /opt/venv/bin/python install --group slim \
    && cd /opt/venv/lib/python3*/site-packages \
    && rm -rf onnxruntime/capi/libonnxruntime.so* onnxruntime/quantization onnxruntime/tools \
        onnxruntime/transformers hf_xet* huggingface_hub* numpy/tests numpy/*/tests
COPY . .
RUN /opt/tools/bin/pip wheel --no-deps --wheel-dir /wheels . \
    && /opt/tools/bin/pip --python /opt/venv/bin/python install --no-deps /wheels/*.whl

FROM base AS full
# Names another build of torch, such as one for CPUs only.
ARG TORCH=torch
# On a GPU, torch builds some of its kernels when they are first used.
RUN apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev \
    && rm -rf /var/lib/apt/lists/*
COPY --from=wheel /wheels /wheels
RUN python3 -m venv /opt/venv && pip install "${TORCH}" /wheels/*.whl
USER 10001
ENV HOME=/home/unifast
WORKDIR /home/unifast
ENTRYPOINT ["unifast"]
CMD ["--help"]

FROM full AS starter
RUN unifast export --int8-weights --out /tmp/model

# `--build-context model=FOLDER` puts your own export in place of this stage.
FROM scratch AS model
COPY --from=starter /tmp/model /

FROM base AS slim
COPY --from=wheel /opt/venv /opt/venv
COPY --from=model --chown=10001 / /model
ENV UNIFAST_MODEL=/model UNIFAST_PORT=8000
USER 10001
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=15s CMD ["python", "-c", \
    "import os, http.client as h; c = h.HTTPConnection('127.0.0.1', int(os.environ['UNIFAST_PORT'])); c.request('GET', '/health'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["unifast"]
CMD ["serve", "--host", "0.0.0.0"]
