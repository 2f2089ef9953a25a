# From the repository's root: docker build -f deploy/Dockerfile -t flowright .

FROM rust:1.100-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo install --locked --path . --root /installed

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --home-dir /data --create-home flowright
COPY --from=build /installed/bin/flowright /usr/local/bin/
USER 10001
ENV FLOWRIGHT_DATA_DIR=/data FLOWRIGHT_LISTEN=0.0.0.0:8787
VOLUME /data
EXPOSE 8787
HEALTHCHECK CMD ["curl", "--fail", "--silent", "--max-time", "5", "http://127.0.0.1:8787/readyz"]
ENTRYPOINT ["flowright"]
CMD ["serve"]
