# UNBUILT: this image has never been built or run. Try it before you rely on it.
#
# From the repository's root:
#   docker build -f deploy/Dockerfile -t panelist .
#   docker run -d --restart unless-stopped --stop-timeout 30 --env-file .env -v panelist:/data panelist
#
# For the embedded model, build with --build-arg EXTRAS=local.

FROM python:3.12-slim AS build
ARG EXTRAS=embeddings
WORKDIR /source
# Named one by one, so that no .env file or archive can end up in a layer.
COPY pyproject.toml README.md ./
COPY bot bot
COPY personas personas
COPY plugins plugins
COPY storage storage
RUN python -m venv /opt/panelist && /opt/panelist/bin/pip install --no-cache-dir ".[${EXTRAS}]"

FROM python:3.12-slim
# Personas' pictures on Discord are drawn from this font.
RUN apt-get update && apt-get install -y --no-install-recommends fonts-noto-color-emoji \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/panelist /opt/panelist
RUN useradd --uid 1000 --home-dir /data panelist && install -d -o panelist -m 700 /data
ENV PATH=/opt/panelist/bin:$PATH PANELIST_HOME=/data
USER panelist
WORKDIR /data
VOLUME /data
ENTRYPOINT ["panelist"]
CMD ["serve", "--log-format", "json"]
