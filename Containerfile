# An image that builds images; docs/guides/containers.md says how to run it.
ARG BASE=docker.io/library/debian:stable-slim

# --build-context commands=DIR takes this stage's place, with a release in DIR/ingot.
FROM docker.io/library/golang:1.26 AS commands
COPY . /src
RUN make -C /src install PREFIX=/ingot

FROM $BASE
RUN apt-get update && \
    apt-get install --yes --no-install-recommends \
        ca-certificates cpio curl e2fsprogs git libcap2-bin mmdebstrap mount \
        passwd qemu-utils squashfs-tools uidmap xz-utils zstd && \
    rm -rf /var/lib/apt/lists/*
# A container may have only 65,536 ids, so the account is given those above its own.
# As setuid programs, the two helpers would need SYS_ADMIN.
RUN useradd --create-home --uid 1000 builder && \
    echo builder:1001:64535 | tee /etc/subuid >/etc/subgid && \
    chmod u-s /usr/bin/newuidmap /usr/bin/newgidmap && \
    setcap cap_setuid=ep /usr/bin/newuidmap cap_setgid=ep /usr/bin/newgidmap
COPY --from=commands /ingot /usr/local/
USER 1000
WORKDIR /home/builder
CMD ["ingot", "doctor"]
