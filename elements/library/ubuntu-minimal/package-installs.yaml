linux-image-generic:
  when: DIB_UBUNTU_KERNEL = linux-image-generic
