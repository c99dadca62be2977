# Any Debian image with Python 3.14 and its venv module will do.
ARG BASE_IMAGE=python:3.14-slim-trixie

FROM ${BASE_IMAGE} AS build
ENV PATH=/opt/steadyface/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
RUN python3 -m venv /opt/steadyface
COPY deploy/requirements.txt /source/
RUN pip install --no-deps --only-binary :all: --requirement /source/requirements.txt
COPY . /source
RUN pip install --no-deps /source && pip check \
    && install /source/deploy/with-kernels /opt/steadyface/bin/
RUN mkdir /opt/steadyface/kernels && with-kernels sh -ec ' \
    python -c "import tracker; tracker.warm_up(tracker.load_models())"; \
    cp -R "$NUMBA_CACHE_DIR/." /opt/steadyface/kernels; \
    chmod -R a+rX /opt/steadyface/kernels'

FROM ${BASE_IMAGE}
COPY --from=build /opt/steadyface /opt/steadyface
# Off loopback the server needs a key. Given none, it makes one and prints a link that holds it.
ENV PATH=/opt/steadyface/bin:$PATH STEADYFACE_HOST=0.0.0.0 STEADYFACE_PORT=8000
USER 10001:10001
EXPOSE 8000
COPY deploy/health_check.py /opt/steadyface/
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
    CMD ["python", "/opt/steadyface/health_check.py"]
ENTRYPOINT ["with-kernels", "steadyface"]
CMD ["serve"]
