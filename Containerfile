# docker build --file Containerfile --tag localhost/permatrix .
# No container engine has ever built this. Its RUN lines have been tried in a Debian 13 root.
FROM docker.io/library/debian:13-slim AS build
WORKDIR /source
COPY . .
RUN ci/bootstrap install build && make -j"$(nproc)" install DESTDIR=/stage

# Agents come from npm, and some need a newer Node than Debian's.
FROM docker.io/library/node:22-trixie-slim
COPY ci/bootstrap ci/packages /tmp/ci/
RUN /tmp/ci/bootstrap install run agents && rm -rf /tmp/ci /var/lib/apt/lists/* \
    && git config --system safe.directory /project
COPY --from=build /stage /
WORKDIR /project
ENTRYPOINT ["permatrix"]
CMD ["check"]
