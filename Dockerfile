# One image for the server and for workers. The target `gpu` adds CUDA's libraries.
# docs/reference/limits.md says what has been run.

FROM node:22-trixie-slim AS node

FROM python:3.11-slim-trixie AS base
ENV PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore

# Building the wheel bundles the dashboard, which is all that Node is needed for.
FROM base AS wheel
COPY --from=node /usr/local /opt/node
ENV PATH=$PATH:/opt/node/bin
WORKDIR /source
COPY . .
RUN pip install --constraint constraints.txt hatchling \
    && hatchling build --target wheel --directory /dist \
    && cp constraints.txt /dist

FROM base AS installed
# The base image has no bytecode, and its user could write none: every job would compile it anew.
RUN python -m compileall -q /usr/local/lib/python3.11
RUN --mount=type=bind,from=wheel,source=/dist,target=/dist \
    --mount=type=cache,target=/root/.cache/pip \
    pip install --constraint /dist/constraints.txt "$(echo /dist/*.whl)[postgres]"
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --user-group --create-home towerwatch \
    && install -d -o towerwatch -g towerwatch /var/lib/towerwatch /secrets/database /secrets/worker
ENV TOWERWATCH_HOME=/var/lib/towerwatch
WORKDIR /home/towerwatch
CMD ["towerwatch", "--help"]

FROM installed AS gpu
RUN --mount=type=bind,from=wheel,source=/dist,target=/dist \
    --mount=type=cache,target=/root/.cache/pip \
    pip install --constraint /dist/constraints.txt "$(echo /dist/*.whl)[gpu]"
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
# A number, which Kubernetes can tell from root.
USER 10001

FROM installed AS cpu
USER 10001
