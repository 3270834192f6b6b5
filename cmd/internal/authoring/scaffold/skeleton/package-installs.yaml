# The packages that this element needs, each with a colon after it:
#
# curl:
# gcc:
#   build-only: true
