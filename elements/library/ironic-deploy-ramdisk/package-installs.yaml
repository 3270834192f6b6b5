ca-certificates:
cpio:
deploy-agent:
deploy-tools:
lvm2:
xfsprogs:
zstd:
