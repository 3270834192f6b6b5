# diskimage-builder examples/overcloud-full.yaml
# Further files on the command line add to the image of the same name.
- imagename: overcloud-full
  elements: [debian, vm, block-device-efi, overcloud-full]
  types: [qcow2]
  checksum: true
  environment:
    DIB_RELEASE: bookworm
